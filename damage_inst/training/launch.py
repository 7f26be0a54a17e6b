"""Running one function in several processes: on GPUs over NCCL, or on the CPU over gloo."""

import os
import socket
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.queues import SimpleQueue

import torch
from torch import distributed, multiprocessing

from damage_inst.core.errors import InputError
from damage_inst.io.parallel import usable_cores
from damage_inst.io.progress import log_to_console


@dataclass(frozen=True)
class Cluster:
    """Detectron2's launch arguments. Under `torchrun`, its environment takes their place."""

    processes: int = 1  # on each machine
    machines: int = 1
    machine_rank: int = 0
    url: str = "auto"

    @property
    def world_size(self) -> int:
        return (
            int(os.environ["WORLD_SIZE"])
            if distributed.is_torchelastic_launched()
            else self.processes * self.machines
        )

    @property
    def is_first(self) -> bool:
        """Whether this call of the command is the one that owns the run folder."""
        return os.environ["RANK"] == "0" if distributed.is_torchelastic_launched() else self.machine_rank == 0


def launch(function: Callable[[], object], cluster: Cluster, on_gpu: bool) -> None:
    if distributed.is_torchelastic_launched():
        _join(
            function,
            "env://",
            int(os.environ["RANK"]),
            int(os.environ["LOCAL_RANK"]),
            cluster.world_size,
            on_gpu,
        )
        return
    if cluster.world_size == 1:
        function()
        return
    if on_gpu and cluster.processes > torch.cuda.device_count():
        raise InputError(f"--num-gpus {cluster.processes}: this machine has {torch.cuda.device_count()}.")
    url = cluster.url
    if url == "auto":
        if cluster.machines > 1:
            raise InputError(
                "Several machines need --dist-url tcp://HOST:PORT, with the first machine's address."
            )
        with socket.create_server(("127.0.0.1", 0)) as probe:
            url = f"tcp://127.0.0.1:{probe.getsockname()[1]}"
    errors = multiprocessing.get_context("spawn").SimpleQueue()
    try:
        multiprocessing.spawn(_spawned, (function, cluster, url, on_gpu, errors), cluster.processes)
    except multiprocessing.ProcessRaisedException:
        if errors.empty():
            raise
        raise errors.get() from None


def _spawned(
    local_rank: int,
    function: Callable[[], object],
    cluster: Cluster,
    url: str,
    on_gpu: bool,
    errors: SimpleQueue,
) -> None:
    rank = cluster.machine_rank * cluster.processes + local_rank
    if rank == 0:
        log_to_console()
    torch.set_num_threads(max(usable_cores() // cluster.processes, 1))
    try:
        _join(function, url, rank, local_rank, cluster.world_size, on_gpu)
    except (InputError, OSError) as error:
        errors.put(error)
        raise


def _join(
    function: Callable[[], object], url: str, rank: int, local_rank: int, size: int, on_gpu: bool
) -> None:
    if on_gpu:
        torch.cuda.set_device(local_rank)
    distributed.init_process_group("nccl" if on_gpu else "gloo", url, world_size=size, rank=rank)
    function()
    distributed.barrier()
    distributed.destroy_process_group()
