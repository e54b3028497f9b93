# TRL's changing interface, and what it expects of data and reward functions.
version: 1
rules:
  - id: trl-old-ppo-interface
    category: dependency
    match:
      - message: PPOConfig\.__init__\(\) got an unexpected keyword argument '(?:model_name|log_with|steps|ppo_epochs|init_kl_coef|target_kl|optimize_\w+|adap_kl_ctrl|early_stopping|use_score_\w+)'
      - message: PPOTrainer\.__init__\(\) (?:got an unexpected keyword argument '(?:config|tokenizer|dataset)'|missing \d+ required)
      - message: '''PPOTrainer'' object has no attribute ''(?:step|generate)''|cannot import name ''(?:LengthSampler|respond_to_batch)'' from ''trl'
    title: The script was written for the PPOTrainer of TRL 0.11
    cause: TRL 0.12 replaced it with a trainer that takes a reward model and a value model, and runs the loop itself.
    fixes:
      - &old-ppo {text: Install the last TRL with the step() interface, command: pip install trl==0.11.4}
      - {text: Or port the script to PPOTrainer.train()}
    sources:
      - https://github.com/huggingface/trl/issues/2314
      - https://github.com/huggingface/trl/blob/v0.11.4/trl/trainer/ppo_trainer.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 27, in main
      TypeError: PPOConfig.__init__() got an unexpected keyword argument 'log_with'

  - id: trl-value-head-in-new-ppo
    category: dependency
    match:
      - message: '''AutoModelFor\w+WithValueHead'' object has no attribute ''(?:generation_config|base_model_prefix)'''
    title: The new PPOTrainer was given a model with a value head
    cause: From TRL 0.12 the policy is a plain causal model, and the value model a separate classifier.
    fixes:
      - {text: 'Load the policy with AutoModelForCausalLM, and value_model with AutoModelForSequenceClassification'}
      - *old-ppo
    sources: [https://github.com/huggingface/trl/blob/v0.14.0/trl/trainer/ppo_trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 45, in main
      AttributeError: 'AutoModelForCausalLMWithValueHead' object has no attribute 'generation_config'

  - id: trl-option-of-another-release
    category: dependency
    match:
      - message: (?P<config>(?:GRPO|RLOO|PPO|DPO|SFT)(?:Config|Trainer))\.__init__\(\) got an unexpected keyword argument '(?P<key>\w+)'
    title: This TRL's {config} has no {key}
    cause: >-
      Options come and go between releases. vllm_device went in 0.18, when vllm_mode came, and max_prompt_length by
      0.28.
    fixes:
      - {text: 'Remove {key}', unset: ['{key}']}
      - {text: Or install the TRL that the script was written for; see which you have, command: pip show trl}
    sources: [https://github.com/huggingface/trl/blob/v0.18.2/trl/trainer/grpo_config.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 31, in main
      TypeError: GRPOConfig.__init__() got an unexpected keyword argument 'vllm_device'

  - id: trl-copied-trainer-mismatch
    category: dependency
    match:
      - {message: '''\w*GRPO\w*(?:Config|Trainer)'' object has no attribute ''(?P<name>\w+)'''}
    title: The trainer's code expects {name}, which this TRL lacks
    cause: >-
      A trainer that copies or extends GRPOTrainer, as X-R1's does, works only with the TRL that it was written against.
    fixes:
      - {text: Install the TRL commit that X-R1 pins, command: pip install -r requirements.txt, trainers: [x-r1]}
      - {text: Install the TRL version in the project's requirements.txt or setup.py}
    sources: [https://github.com/dhcode-cpp/X-R1/blob/main/requirements.txt]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 87, in main
      AttributeError: 'GRPOConfig' object has no attribute 'epsilon_high'

  - id: trl-sampler-signature
    category: dependency
    match:
      - {message: _get_train_sampler\(\) takes 1 positional argument}
    title: This GRPO trainer is too old for transformers 4.52
    cause: transformers now passes the dataset to _get_train_sampler. TRL accepts it from 0.18.
    fixes:
      - {text: Upgrade TRL, command: pip install 'trl>=0.18', trainers: [trl]}
      - {text: Keep transformers older, command: pip install 'transformers<4.52'}
      - {text: 'In a copied trainer, add the parameter dataset=None'}
    sources: [https://github.com/huggingface/trl/blob/v0.18.0/trl/trainer/grpo_trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 36, in main
      TypeError: MyTrainer._get_train_sampler() takes 1 positional argument but 2 were given

  - id: trl-name-missing
    category: dependency
    match:
      - {message: 'cannot import name ''(?P<name>\w+)'' from ''(?P<module>trl[\w.]*)'''}
    title: This TRL has no {name} in {module}
    cause: GRPO came in TRL 0.14. Later releases dropped helpers, and moved PPO and other trainers to trl.experimental.
    fixes:
      - {text: Install the TRL that the script was written for; see which you have, command: pip show trl}
    sources: [https://github.com/huggingface/trl/blob/v0.29.0/trl/__init__.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 75, in main
      ImportError: cannot import name 'GRPOConfig' from 'trl'

  - id: trl-reward-column-missing
    category: data
    match:
      - message: '(?P<function>\w+)\(\) missing \d+ required (?:positional|keyword-only) arguments?: ''(?P<column>\w+)'''
        frame: in _calculate_rewards
      - message: '(?P<function>\w+)\(\) missing \d+ required (?:positional|keyword-only) arguments?: ''(?P<column>\w+)'''
        frame: in _generate_and_score_completions
      - message: '(?P<function>\w*reward\w*)\(\) missing \d+ required (?:positional|keyword-only) arguments?: ''(?P<column>\w+)'''
        frame: grpo
      - message: '(?P<function>\w+)\(\) missing \d+ required (?:positional|keyword-only) arguments?: ''(?P<column>\w+)'''
        before: 'output_reward_func = reward_func\('
    title: '{function} needs a dataset column named {column}'
    cause: TRL passes each column to the reward functions by name, and there is none with this one.
    fixes:
      - {text: 'Give the dataset that column: dataset.rename_column(OLD, ''{column}'')'}
      - {text: Keep the extra columns, set: {remove_unused_columns: false}}
      - {text: Or take that function out of reward_funcs, effect: experiment}
    sources: [https://github.com/huggingface/trl/blob/v0.24.0/trl/trainer/grpo_trainer.py]
    sample:
      - |
        Traceback (most recent call last):
          File "/env/site-packages/trl/trainer/grpo_trainer.py", line 23, in _calculate_rewards
        TypeError: exact_match() missing 1 required positional argument: 'answer'
      - |
        output_reward_func = reward_func(
        TypeError: is_close() missing 1 required positional argument: 'target'

  - id: trl-reward-without-kwargs
    category: code
    match:
      - message: (?P<function>\w+)\(\) got an unexpected keyword argument '(?P<name>prompts|completions|completions?_ids|trainer_state|log_extra|log_metric)'
    title: The reward function {function} doesn't accept {name}
    cause: TRL passes prompts, completions, every dataset column and, in later releases, more.
    fixes:
      - {text: 'Declare it as {function}(completions, **kwargs)'}
    sources: [https://github.com/huggingface/trl/blob/v0.24.0/trl/trainer/grpo_trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 22, in main
      TypeError: brevity() got an unexpected keyword argument 'completion_ids'

  - id: trl-reward-count
    category: code
    match:
      - {message: 'The reward function ''[^'']*'' returned \d+ rewards'}
      - {message: The expanded size of the tensor, frame: 'rewards_per_func['}
    title: A reward function didn't return one number for each completion
    cause: It must return a flat list as long as completions, with None where it doesn't apply.
    fixes:
      - {text: 'Append a reward in every branch of the function, its except blocks too'}
    sources: [https://github.com/huggingface/trl/blob/main/trl/trainer/grpo_trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 65, in main
      ValueError: The reward function 'brevity' returned 2 rewards, but 8 were expected (one per prompt-completion pair).

  - id: trl-completion-format
    category: data
    match:
      - {message: string indices must be integers, frame: '[0]["content"]'}
      - {message: string indices must be integers, frame: '[0][''content'']'}
      - {message: 'expected string or bytes-like object,? got ''list''', frame: grpo_trainer.py}
    title: The reward function expects the other kind of completion
    cause: >-
      A completion is a string when the prompt is one, and a list of messages when the prompt is a list of messages.
    fixes:
      - {text: 'For chat prompts read completion[0]["content"]; for plain ones use the completion itself'}
    sources: [https://github.com/huggingface/trl/blob/main/trl/trainer/grpo_trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/rewards.py", line 73, in shape
          texts = [c[0]["content"] for c in completions]
      TypeError: string indices must be integers, not 'str'

  - id: trl-reward-weights
    category: config
    match:
      - message: Number of reward weights \((?P<weights>\d+)\) must match number of reward functions \((?P<functions>\d+)\)
    title: '{weights} reward weights for {functions} reward functions'
    cause: reward_weights needs one entry for each of reward_funcs.
    fixes:
      - text: List {functions} weights, or remove reward_weights to weigh all alike
        unset: [reward_weights]
        effect: experiment
    sources: [https://github.com/huggingface/trl/blob/main/trl/trainer/grpo_trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 32, in main
      ValueError: Number of reward weights (2) must match number of reward functions (3)

  - id: trl-prompt-column
    category: data
    match:
      - {message: Dataset Question Field Error}
      - {message: 'KeyError: ''(?:prompt|problem)''', frame: grpo}
    title: The dataset has no column with the prompt's name
    cause: GRPOTrainer reads `prompt`. open-r1 builds it from dataset_prompt_column, and X-R1 from `problem`.
    fixes:
      - {text: 'In open-r1, set dataset_prompt_column to the column with the question'}
      - {text: Otherwise rename that column with dataset.rename_column}
    sources: [https://github.com/huggingface/open-r1/blob/main/src/open_r1/grpo.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 88, in main
      ValueError: Dataset Question Field Error: question is not supported.

  - id: trl-example-keys
    category: data
    match:
      - {message: 'Invalid keys in the example|Invalid role in (?:the last )?message'}
    title: A row isn't in a format that TRL knows
    cause: >-
      For online trainers a row has `prompt`, ending in a user's message. A `messages` column beside it confuses TRL.
    fixes:
      - {text: 'Drop the other chat columns: dataset.remove_columns(''messages'')'}
    sources: [https://github.com/huggingface/trl/blob/v0.15.2/trl/data_utils.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 83, in main
      KeyError: "Invalid keys in the example: {'messages', 'prompt'}"

  - id: trl-iterable-dataset
    category: data
    match:
      - {message: Iterable datasets are not yet supported in}
    title: This trainer can't take a streamed dataset
    cause: Its sampler repeats each prompt by index.
    fixes:
      - {text: Load the dataset without streaming=True}
    sources: [https://github.com/huggingface/trl/blob/v0.17.0/trl/trainer/grpo_trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 26, in main
      NotImplementedError: Iterable datasets are not yet supported in GRPOTrainer.

  - id: trl-model-loaded-twice
    category: config
    match:
      - {message: You passed `model_init_kwargs` to the|You passed a `PeftModel` instance together with a `peft_config`}
    title: The model is already built, yet options for building it are set
    cause: model_init_kwargs applies to a model given by name, and peft_config to a model without adapters.
    fixes:
      - {text: 'Pass the model''s name to the trainer, or drop those options'}
    sources: [https://github.com/huggingface/trl/blob/v0.29.0/trl/trainer/grpo_trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 53, in main
      ValueError: You passed `model_init_kwargs` to the `GRPOConfig`, but your model is already instantiated.

  - id: trl-nothing-to-sync
    category: config
    match:
      - {message: You passed `sync_ref_model=True` while}
    title: sync_ref_model is on, and there is no reference model
    cause: TRL keeps none when beta is 0, or with PEFT.
    fixes:
      - {text: Turn off sync_ref_model, set: {sync_ref_model: false}}
    sources: [https://github.com/huggingface/trl/blob/v0.29.0/trl/trainer/grpo_trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 73, in main
      ValueError: You passed `sync_ref_model=True` while `beta=0.0`, which means the reference model is not used during training.

  - id: trl-liger-unsupported
    category: config
    match:
      - message: Liger (?:loss|[Kk]ernels?) (?:is not|does not|don't|currently only)|is not supported with `use_liger_loss`
    title: Liger's loss doesn't support one of the other options
    cause: The fused loss covers only part of what GRPOTrainer can do.
    fixes:
      - {text: 'Turn off use_liger_loss, or use_liger_kernel in later releases; it takes more memory'}
    sources: [https://github.com/huggingface/trl/blob/v0.21.0/trl/trainer/grpo_trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 84, in main
      ValueError: Liger loss does not support two-sided GRPO loss yet.

  - id: trl-command-missing
    category: dependency
    ends_job: true
    match: {line: 'error: argument command: invalid choice: ''(?P<command>vllm-serve|grpo|rloo)'''}
    title: This TRL has no {command} command
    cause: It is older than the instructions that you follow. vllm-serve came with 0.16.
    fixes:
      - {text: 'Upgrade TRL, in the environment that `which trl` shows', command: pip install -U trl}
    sources: [https://github.com/huggingface/trl/blob/v0.16.0/trl/cli.py]
    sample: |
      usage: trl
      TRL CLI: error: argument command: invalid choice: 'rloo' (choose from 'dpo', 'env', 'sft')

  - id: trl-value-head-in-grpo
    category: model
    match: {message: '''\w+WithValueHead'' object has no attribute ''warnings_issued'''}
    title: The trainer was given a model with a value head
    cause: That wrapper belongs to the old PPOTrainer. GRPO has no critic, and takes a plain model.
    fixes:
      - {text: Load the policy with AutoModelForCausalLM}
    sources: [https://github.com/huggingface/trl/issues/3257]
    sample: |
      Traceback (most recent call last):
        File "/env/site-packages/trl/trainer/grpo_trainer.py", line 264, in __init__
      AttributeError: 'AutoModelForSeq2SeqLMWithValueHead' object has no attribute 'warnings_issued'
