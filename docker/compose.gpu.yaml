# Gives the `gpu` queue's worker one NVIDIA card. The host needs the NVIDIA Container Toolkit.
services:
  worker-gpu:
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]
