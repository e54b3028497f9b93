# Loading and running models with transformers, tokenizers, safetensors and peft.
version: 1
rules:
  - id: model-type-unknown
    category: dependency
    match:
      - {message: 'has model type `(?P<type>[\w.-]+)` but Transformers does not recognize'}
      - {message: 'KeyError: ''(?P<type>[\w.-]+)''', frame: configuration_auto.py}
    title: This transformers doesn't know {type} models
    cause: The model is newer than the library.
    fixes:
      - &newer {text: 'Upgrade transformers, as far as your vLLM and trainer allow', command: pip install -U transformers}
    sources: [https://github.com/huggingface/transformers/blob/main/src/transformers/models/auto/configuration_auto.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 77, in main
      ValueError: The checkpoint you are trying to load has model type `qwen3` but Transformers does not recognize this architecture.

  - id: model-folder-incomplete
    category: model
    match:
      - {message: Should have a `model_type` key in its|does not appear to have a file named|Error no file named}
    title: The folder isn't a complete Hugging Face model
    cause: >-
      It lacks config.json or the weights. A trainer's sharded checkpoint, a LoRA adapter or a parent folder looks like
      this.
    fixes:
      - {text: Point at the folder with config.json and the weights; merge shards or adapters first}
    sources:
      - https://github.com/huggingface/transformers/blob/main/src/transformers/utils/hub.py
      - https://github.com/huggingface/transformers/blob/main/src/transformers/modeling_utils.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 30, in main
      OSError: Error no file named model.safetensors found in directory /ckpt/step_40.

  - id: model-wrong-class
    category: model
    match:
      - {message: 'Unrecognized configuration class .{0,200}? for this kind of AutoModel'}
    title: The model can't be loaded for this task
    cause: It has no such head in this transformers. A vision-language model loaded as a causal one is the usual case.
    fixes:
      - {text: 'Use a trainer release that supports this model, or the Auto class that its model card shows'}
    sources: [https://github.com/huggingface/transformers/blob/main/src/transformers/models/auto/auto_factory.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 68, in main
      ValueError: Unrecognized configuration class <class 'Qwen2VLConfig'> for this kind of AutoModel: AutoModelForCausalLM.

  - id: model-custom-code
    category: model
    match:
      - {message: contains custom code which must be executed|requires you to execute the \w+ file in that repo}
    title: The model brings code of its own
    cause: transformers runs it only when told to.
    fixes:
      - {text: 'If you trust the code, set trust_remote_code to true'}
    sources: [https://github.com/huggingface/transformers/blob/main/src/transformers/dynamic_module_utils.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 59, in main
      ValueError: The repository org/model contains custom code which must be executed to correctly load the model.

  - id: model-custom-code-not-shared
    category: dependency
    match:
      - {message: No module named 'transformers_modules}
    title: A worker can't import the model's own code
    cause: transformers copies it to HF_HOME/modules, which isn't on this worker's path or node.
    fixes:
      - {text: 'Put HF_HOME on a shared disk, and add its modules folder to PYTHONPATH'}
    sources: [https://github.com/NVIDIA-NeMo/RL/pull/1124]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
      ModuleNotFoundError: No module named 'transformers_modules'

  - id: safetensors-damaged
    category: model
    match:
      - message: 'Error while deserializing header|SafetensorError: .{0,40}(?:HeaderTooLarge|MetadataIncompleteBuffer|InvalidHeader)'
    title: A weights file is cut short or isn't safetensors
    cause: A download or save broke off, or the file is a Git LFS pointer.
    fixes:
      - {text: 'Download or copy the model again; after a git clone, run `git lfs pull`'}
    sources: [https://github.com/huggingface/transformers/blob/main/src/transformers/modeling_utils.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 42, in main
      safetensors_rust.SafetensorError: Error while deserializing header: MetadataIncompleteBuffer

  - id: model-sizes-differ
    category: model
    match:
      - {message: '`ignore_mismatched_sizes'}
    title: The weights don't have the shapes in config.json
    cause: The vocabulary was resized, the head has another number of labels, or the files are from two models.
    fixes:
      - {text: Use the config.json that was saved with these weights}
    sources: [https://github.com/huggingface/transformers/blob/main/src/transformers/utils/loading_report.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 32, in main
      RuntimeError: You set `ignore_mismatched_sizes` to `False`, thus raising an error.

  - id: model-tied-weights-saved
    category: checkpoint
    match:
      - {message: 'Some tensors share memory, this will lead to duplicate|contained shared tensors'}
    title: safetensors won't save tied weights
    cause: The embedding and the head are one tensor, and a wrapper hides that from transformers.
    fixes:
      - {text: 'Save the unwrapped model with save_pretrained, or set save_safetensors to false'}
    sources: [https://github.com/huggingface/transformers/blob/main/src/transformers/modeling_utils.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 34, in main
      RuntimeError: Some tensors share memory, this will lead to duplicate memory on disk.

  - id: torch-too-old-for-bin
    category: dependency
    match:
      - {message: serious vulnerability issue in `torch\.load`}
    title: transformers won't read .bin or .pt files with torch below 2.6
    cause: That covers old weights, and the optimizer's state on resume.
    fixes:
      - {text: 'Use safetensors weights, or torch 2.6 or later'}
      - {text: Or install a transformers from before the check, command: pip install 'transformers<4.52'}
    sources: [https://github.com/huggingface/transformers/blob/main/src/transformers/utils/import_utils.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 31, in main
      ValueError: Due to a serious vulnerability issue in `torch.load`, even with `weights_only=True`, we now require users to upgrade torch to at least v2.6

  - id: transformers-parallel-styles
    category: dependency
    match:
      - {message: argument of type 'NoneType' is not iterable, frame: transformers/modeling_utils.py in post_init}
    title: This transformers needs torch 2.5 to build the model
    cause: >-
      transformers 4.52 checks the tensor-parallel plan against a table that it fills only under torch 2.5 or later.
    fixes:
      - {text: Install the release before it, command: pip install transformers==4.51.3}
    sources: [https://github.com/modelscope/ms-swift/issues/4577]
    sample: |
      Traceback (most recent call last):
        File "/env/site-packages/transformers/modeling_utils.py", line 74, in post_init
      TypeError: argument of type 'NoneType' is not iterable

  - id: transformers-cache-changed
    category: dependency
    match:
      - {message: '''DynamicCache'' object has no attribute'}
    title: The model's code is written for an older transformers
    cause: The cache's interface has changed since.
    fixes:
      - {text: 'Install the transformers_version in the model''s config.json, or load it without trust_remote_code'}
    sources: [https://github.com/huggingface/transformers/blob/main/src/transformers/cache_utils.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 88, in main
      AttributeError: 'DynamicCache' object has no attribute 'seen_tokens'

  - id: tokenizer-not-loaded
    category: model
    match:
      - message: Can't load (?:the )?(?:tokenizer|configuration|image processor|model) (?:for|of)|Unable to load vocabulary from file
      - message: 'expected str, bytes or os\.PathLike object, not NoneType|TypeError: not a string'
        frame: [transformers/, tokenization_]
    title: The model's tokenizer or config files aren't there
    cause: The path is wrong, or the checkpoint was saved without them.
    fixes:
      - {text: 'Check the path, and copy the base model''s tokenizer and processor files into it'}
    sources: [https://github.com/huggingface/transformers/blob/main/src/transformers/tokenization_utils_base.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 70, in main
      OSError: Can't load tokenizer for '/ckpt/step_40'.

  - id: tokenizer-too-new
    category: dependency
    match:
      - message: did not match any variant of untagged enum|Tokenizer class \w+ does not exist or is not currently imported
      - {message: '''list'' object has no attribute ''keys''', frame: _special_tokens}
    title: This transformers can't read the model's tokenizer
    cause: Another release saved it. In early LLaMA conversions the class is also misspelt LLaMATokenizer.
    fixes:
      - {text: Copy the base model's tokenizer files over the checkpoint's}
      - *newer
    sources: [https://github.com/huggingface/transformers/blob/main/src/transformers/tokenization_utils_base.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 41, in main
      Exception: data did not match any variant of untagged enum ModelWrapper at line 75 column 3

  - id: tokenizer-no-padding
    category: model
    match:
      - message: Asking to pad but the tokenizer does not have a padding token|Cannot handle batch sizes > 1 if no padding token
    title: The model has no padding token
    cause: Batches need one, in the tokenizer and, for a reward model, in its config.
    fixes:
      - {text: 'Set tokenizer.pad_token to the eos_token, and model.config.pad_token_id to match'}
    sources: [https://github.com/huggingface/transformers/blob/main/src/transformers/tokenization_utils_base.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 24, in main
      ValueError: Asking to pad but the tokenizer does not have a padding token.

  - id: tokenizer-no-chat-template
    category: model
    match:
      - {message: tokenizer\.chat_template is not set|does not have a chat template|No chat template is set}
    title: The tokenizer has no chat template
    cause: The prompts are lists of messages, and many base models don't say how to format those.
    fixes:
      - {text: 'Use the instruct model''s tokenizer, or copy its chat_template into tokenizer_config.json'}
    sources: [https://github.com/huggingface/transformers/blob/main/src/transformers/tokenization_utils_base.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 76, in main
      ValueError: Cannot use chat template functions because tokenizer.chat_template is not set and no template argument was passed!

  - id: chat-template-refused
    category: data
    match:
      - {exception: [jinja2.exceptions.TemplateError, jinja2.exceptions.UndefinedError]}
      - {message: 'can only concatenate str \(not "(?:list|NoneType|dict)"\) to str', frame: <template>}
    title: The chat template refused a prompt
    cause: >-
      It takes a list of messages with a role and text content. Some templates allow no system message, or want strict
      turns.
    fixes:
      - {text: 'Try tokenizer.apply_chat_template on a row, and reshape the dataset to suit'}
    sources: [https://github.com/huggingface/transformers/blob/main/src/transformers/tokenization_utils_base.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 78, in main
      jinja2.exceptions.TemplateError: System role not supported

  - id: tokenizer-input-not-text
    category: data
    match:
      - message: TextEncodeInput must be Union|text input must be of type `str`|You need to specify either `text` or `text_target`
    title: The tokenizer was given something that isn't text
    cause: A row's prompt is null, or is a list of messages with no chat template applied.
    fixes:
      - {text: 'Filter out empty rows; for chat prompts, turn on apply_chat_template'}
    sources: [https://github.com/huggingface/transformers/blob/main/src/transformers/tokenization_utils_base.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 46, in main
      TypeError: TextEncodeInput must be Union[TextInputSequence, Tuple[InputSequence, InputSequence]]

  - id: tokenizer-ragged-batch
    category: data
    match:
      - {message: 'Unable to create tensor, you should probably activate truncation'}
    title: A column couldn't be made into a tensor
    cause: Its rows differ in length, or it holds text that reached the collator.
    fixes:
      - {text: 'Tokenize with padding, and remove the text columns'}
    sources: [https://github.com/huggingface/transformers/blob/main/src/transformers/tokenization_utils_base.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 41, in main
      ValueError: Unable to create tensor, you should probably activate truncation and/or padding

  - id: tokenizer-shared-by-threads
    category: code
    match:
      - {message: 'RuntimeError: Already borrowed'}
    title: Two threads used one fast tokenizer
    cause: A call that changes padding or truncation needs it alone.
    fixes:
      - {text: 'Give each thread its own tokenizer, or hold a lock around calls'}
    sources: [https://github.com/huggingface/transformers/blob/main/src/transformers/tokenization_utils_base.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 50, in main
      RuntimeError: Already borrowed

  - id: image-tokens-cut
    category: sequence-length
    match:
      - {message: '(?:Image|Video) features and (?:image|video) tokens do not match'}
    title: A prompt's image tokens don't match its images
    cause: >-
      With fewer tokens than features, truncation cut them off. With more, the text or the response holds stray ones.
    fixes:
      - {text: 'Raise {@prompt_length}', set: {'@prompt_length': '{double}'}, effect: experiment}
      - {text: 'Lower the processor''s max_pixels, or filter out overlong prompts', effect: experiment}
      - {text: 'With more tokens than features, keep the model from sampling the image token', confirmed: false}
    sources: [https://github.com/huggingface/transformers/blob/main/src/transformers/models/qwen2_vl/modeling_qwen2_vl.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 34, in main
      ValueError: Image features and image tokens do not match: tokens: 900, features 1200

  - id: generate-no-room
    category: sequence-length
    match:
      - {message: 'Input length of \w+ is (?P<length>\d+), but `max_length` is set to (?P<limit>\d+)'}
    title: A prompt of {length} tokens leaves no room within {limit}
    cause: max_length counts the prompt too.
    fixes:
      - {text: 'Raise the maximum length, or pass max_new_tokens'}
    sources: [https://github.com/huggingface/transformers/blob/main/src/transformers/generation/utils.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 27, in main
      ValueError: Input length of input_ids is 600, but `max_length` is set to 512.

  - id: generation-config-invalid
    category: config
    match:
      - message: GenerationConfig is invalid|The generation config instance is invalid|has to be a strictly positive float
    title: transformers refuses the sampling settings
    cause: temperature and top_p need do_sample, and a temperature must be above 0. Saving a model checks this too.
    fixes:
      - {text: 'Set do_sample to true in generation_config.json, or remove the sampling values'}
    sources: [https://github.com/huggingface/transformers/blob/main/src/transformers/generation/configuration_utils.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 60, in main
      ValueError: GenerationConfig is invalid:

  - id: trainer-unknown-arguments
    category: config
    match:
      - {message: 'are not used by the HfArgumentParser: \[''(?:--)?(?P<key>[\w-]+)'}
    title: The script has no option {key}
    cause: It is misspelt, or belongs to another release. The message lists any others.
    fixes:
      - {text: 'Remove {key}', unset: ['{key}']}
    sources: [https://github.com/huggingface/transformers/blob/main/src/transformers/hf_argparser.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 51, in main
      ValueError: Some specified arguments are not used by the HfArgumentParser: ['--vllm_devices', 'auto']

  - id: trainer-evaluation-strategy
    category: dependency
    match:
      - {message: unexpected keyword argument 'evaluation_strategy'}
    title: evaluation_strategy is now eval_strategy
    cause: transformers renamed it, and later dropped the old name.
    fixes:
      - {text: Rename evaluation_strategy to eval_strategy}
    sources: [https://github.com/huggingface/transformers/blob/main/src/transformers/training_args.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 46, in main
      TypeError: TrainingArguments.__init__() got an unexpected keyword argument 'evaluation_strategy'

  - id: trainer-no-bf16
    category: hardware
    match:
      - {message: Your setup doesn't support bf16|--tf32 requires Ampere|bf16 mixed precision requires}
    title: bf16 or tf32 is on, and no GPU here supports it
    cause: They need Ampere or later. The same message comes when torch sees no GPU at all.
    fixes:
      - {text: Check that torch sees the GPU, command: python -c 'import torch; print(torch.cuda.get_device_name())'}
    sources: [https://github.com/huggingface/transformers/blob/main/src/transformers/training_args.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 68, in main
      ValueError: Your setup doesn't support bf16/gpu.

  - id: trainer-two-precisions
    category: config
    match:
      - {message: At most one of fp16 and bf16 can be True}
    title: fp16 and bf16 are both on
    cause: Some trainers now turn bf16 on by default.
    fixes:
      - {text: Turn off fp16, set: {fp16: false}}
    sources: [https://github.com/huggingface/transformers/blob/main/src/transformers/training_args.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 86, in main
      ValueError: At most one of fp16 and bf16 can be True, but not both

  - id: trainer-no-eval-dataset
    category: config
    match:
      - {message: didn't pass an `eval_dataset`|evaluation requires an eval_dataset}
    title: Evaluation is on, with no dataset for it
    cause: The script passed no eval_dataset.
    fixes:
      - {text: Turn evaluation off, set: {eval_strategy: 'no'}}
    sources: [https://github.com/huggingface/transformers/blob/main/src/transformers/trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 77, in main
      ValueError: Trainer: evaluation requires an eval_dataset.

  - id: trainer-no-steps
    category: data
    match:
      - {message: max_steps must be set to a positive value|does not implement __len__}
    title: The trainer can't tell how many steps to run
    cause: The dataset is streamed, or is smaller than one batch.
    fixes:
      - {text: 'Check the dataset''s length; if it is streamed, set max_steps'}
    sources: [https://github.com/huggingface/transformers/blob/main/src/transformers/trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 53, in main
      ValueError: args.max_steps must be set to a positive value if dataloader does not have a length, was -1

  - id: trainer-nothing-to-resume
    category: checkpoint
    match:
      - message: No valid checkpoint found in output directory|Can't find a valid checkpoint at|\[deepspeed\] failed to resume from checkpoint
    title: There is no complete checkpoint to resume from
    cause: The folder is empty, the save broke off, or only the model was saved.
    fixes:
      - {text: 'Resume from an earlier checkpoint''s folder, or start without resuming'}
    sources: [https://github.com/huggingface/transformers/blob/main/src/transformers/trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 83, in main
      ValueError: No valid checkpoint found in output directory (out)

  - id: trainer-override-outdated
    category: dependency
    match:
      - message: unexpected keyword argument 'num_items_in_batch'|Trainer\.(?:log|training_step|compute_loss|get_batch_samples|_maybe_log_save_evaluate)\(\) (?:takes|missing)|Trainer\.__init__\(\) got an unexpected keyword argument 'tokenizer'
    title: The trainer was written for another transformers
    cause: Trainer's methods gain and lose parameters between releases, which breaks subclasses.
    fixes:
      - {text: 'Upgrade the trainer and transformers together, or install the pair that the project pins'}
    sources: [https://github.com/huggingface/transformers/blob/main/src/transformers/trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 41, in main
      TypeError: MyTrainer.compute_loss() got an unexpected keyword argument 'num_items_in_batch'

  - id: lora-targets-missing
    category: config
    match:
      - message: Target modules .{0,300}? not found in the base model|Please specify `target_modules`|Target module .{0,400}? is not supported
    title: LoRA's target modules don't fit this model
    cause: Layer names differ between architectures, and only some kinds of layer can be adapted.
    fixes:
      - {text: Set the target modules to all-linear}
    sources: [https://github.com/huggingface/peft/blob/main/src/peft/tuners/tuners_utils.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 86, in main
      ValueError: Target modules {'c_attn'} not found in the base model.

  - id: lora-adapter-missing
    category: checkpoint
    match:
      - {message: Can't find 'adapter_config\.json' at}
    title: There is no LoRA adapter at that path
    cause: It is a full model, or the adapter is in a subfolder.
    fixes:
      - {text: Point at the folder that holds adapter_config.json}
    sources: [https://github.com/huggingface/peft/blob/main/src/peft/config.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 83, in main
      ValueError: Can't find 'adapter_config.json' at '/ckpt/step_40'

  - id: lora-adapter-too-new
    category: dependency
    match:
      - {message: LoraConfig\.__init__\(\) got an unexpected keyword argument}
    title: The adapter's config is from a newer peft
    cause: It has a field that this release doesn't know.
    fixes:
      - {text: Upgrade peft, command: pip install -U peft}
    sources: [https://github.com/huggingface/peft/blob/main/src/peft/config.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 29, in main
      TypeError: LoraConfig.__init__() got an unexpected keyword argument 'lora_bias'

  - id: trainer-tokenizer-argument
    category: dependency
    match:
      - {message: '(?<!\w)Trainer\.__init__\(\) got an unexpected keyword argument ''processing_class'''}
    title: This transformers is too old for the trainer
    cause: Trainer takes processing_class from transformers 4.46 on.
    fixes:
      - {text: Upgrade transformers, command: "pip install 'transformers>=4.46,<5'"}
    sources: [https://github.com/huggingface/transformers/blob/v4.46.0/src/transformers/trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/env/site-packages/trl/trainer/rloo_trainer.py", line 41, in __init__
      TypeError: Trainer.__init__() got an unexpected keyword argument 'processing_class'
