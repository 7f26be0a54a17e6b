"""`inspect`: a folder of photos to a measured defect list, resumable and on any number of workers."""
