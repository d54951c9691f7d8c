# One A100 with 40 GB for each job. Clusters name partitions, accounts and cards in their own way,
# so copy this file and add yours:
#
# partition: gpu
# account: my-project
# sbatch: {constraint: a100}
# setup: [module load cuda]

gpus: 1
cpus: 8
memory_gb: 64
precision: bfloat16
device: {name: A100, teraflops: 312, gigabytes_a_second: 1555}  # NVIDIA's published peaks
train: {minutes: 240}
generate: {minutes: 60}
