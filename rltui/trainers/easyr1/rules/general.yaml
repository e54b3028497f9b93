# EasyR1's own fixes for the general rules.
version: 1
fixes:
  image-tokens-cut:
    - {text: Lower data.max_pixels, set: {data.max_pixels: '{half}'}, effect: experiment, after: 1}
  vllm-too-many-images:
    - {text: Raise worker.rollout.limit_images to the most images in a prompt, after: 0}
  compile-failed:
    - {text: Turn off use_torch_compile, set: {worker.actor.use_torch_compile: false}, after: 0}
  checkpoint-write-failed:
    - {text: Keep fewer with trainer.save_limit}
