version: 1
rules:
  - id: slurm-time-limit
    category: interrupted
    ends_job: true
    match: {line: 'DUE TO TIME LIMIT(?: \*\*\*|$)'}
    title: Slurm ended the job at its time limit
    cause: The allocation ran out before training did. Steps since the last checkpoint are lost.
    fixes:
      - {text: 'Ask for more with #SBATCH --time, or relaunch from the last checkpoint'}
      - {text: 'Save more often with {@save_every}'}
    sources: &slurmstepd [https://github.com/SchedMD/slurm/blob/master/src/slurmd/slurmstepd/req.c]
    sample: |
      slurmstepd: error: *** JOB 7001 ON gpu-07 CANCELLED AT 2025-03-01T09:00:00 DUE TO TIME LIMIT ***

  - id: slurm-took-the-node
    category: interrupted
    ends_job: true
    transient: true
    match: {line: 'DUE TO (?P<reason>PREEMPTION|NODE FAILURE|JOB REQUEUE)'}
    title: 'Slurm ended the job: {reason}'
    cause: Nothing was wrong with the job itself. Steps since the last checkpoint are lost.
    fixes: [{text: 'Relaunch from the last checkpoint; #SBATCH --requeue does that by itself'}]
    sources: *slurmstepd
    sample: |
      slurmstepd: error: *** JOB 7001 ON gpu-07 CANCELLED AT 2025-03-01T09:00:00 DUE TO PREEMPTION ***

  - id: slurm-cancelled
    category: interrupted
    role: follow-on
    ends_job: true
    fallback: true
    match: {line: '(?:JOB|STEP) \S+ ON \S+ CANCELLED AT'}
    title: The Slurm job was cancelled
    cause: Someone ran scancel, or srun ended the step after one of its tasks failed.
    fixes: [{text: See who cancelled it, command: 'sacct -X -o JobID,State%30,Elapsed'}]
    sources: *slurmstepd
    sample: |
      slurmstepd: error: *** JOB 7001 ON gpu-07 CANCELLED AT 2025-03-01T09:00:00 ***

  - id: slurm-out-of-memory
    category: host-memory
    ends_job: true
    match:
      line: 'Detected \d+ oom.kill event|Exceeded (?:job|step) memory limit|: tasks? [\d,-]+: Out Of Memory'
    title: The job used more RAM than Slurm gave it
    cause: Slurm holds a job to the memory that it asked for, however much the node has.
    fixes:
      - {text: 'Ask for more with #SBATCH --mem; --mem=0 takes all of the node''s'}
      - {text: 'If the GPUs have room, turn off {@optimizer_offload}', set: {'@optimizer_offload': false}}
    sources: [https://slurm.schedmd.com/sbatch.html#OPT_mem]
    sample: |
      slurmstepd: error: Detected 1 oom_kill event in StepId=7001.batch. Some of the step tasks have been OOM Killed.

  - id: slurm-request-refused
    category: cluster
    ends_job: true
    match:
      - {line: '(?:Batch job submission failed|Unable to allocate resources): (?P<reason>.{1,150})'}
    title: Slurm refused the job
    cause: 'It said: {reason}'
    fixes:
      - text: Compare the partition, account, GPUs, memory and time with what exists
        command: sinfo -o '%P %G %m %c %l'
    sources: [https://slurm.schedmd.com/sbatch.html]
    sample: |
      sbatch: error: Batch job submission failed: Invalid partition name specified

  - id: slurm-step-refused
    category: cluster
    match:
      - {line: 'Unable to create step for job \d+: (?P<reason>.{1,150})'}
    title: srun couldn't start a step
    cause: 'It said: {reason}'
    fixes:
      - {text: Ask srun for no more than the job has; add --overlap for steps that run side by side}
    sources: [https://slurm.schedmd.com/srun.html]
    sample: |
      srun: error: Unable to create step for job 7001: More processors requested than permitted

  - id: slurm-program-missing
    category: config
    match:
      - {line: 'error: execve\(\): (?P<program>\S+): No such file'}
    title: Slurm can't find {program} on the node
    cause: The environment isn't active in the job, or the path isn't mounted there.
    fixes:
      - {text: 'Activate the environment in the batch script, or give the program''s full path'}
    sources: [https://slurm.schedmd.com/srun.html]
    sample: |
      slurmstepd: error: execve(): torchrun: No such file or directory

  - id: slurm-container-failed
    category: cluster
    match:
      - {line: 'pyxis: (?:couldn''t start container|failed to import docker image)'}
    title: The job's container didn't start
    cause: The image or a mount is missing on this node. The pyxis lines around this one say which.
    fixes:
      - {text: Check --container-image and every source in --container-mounts}
    sources: [https://github.com/NVIDIA/pyxis/blob/main/pyxis_slurmstepd.c]
    sample: |
      slurmstepd: error: pyxis: couldn't start container
