"""When and where a job runs: in this process, in a worker, or on Slurm."""
