"""`damage-inst eval`, under the name that Detectron2's users expect."""

import sys

from damage_inst.cli import main

if __name__ == "__main__":
    main(["eval", *sys.argv[1:]])
