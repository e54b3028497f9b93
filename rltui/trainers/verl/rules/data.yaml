# Datasets and reward functions.
version: 1
rules:
  - id: verl-unknown-data-source
    category: data
    match:
      - {message: 'Reward function is not implemented for data_source=(?P<source>''[^'']{0,200}'')?'}
      - {exception: NotImplementedError, frame: default_compute_score}
      - {exception: NotImplementedError, frame: _select_rm_score_fn}
    title: No reward function is known for a row's data_source
    cause: >-
      The data_source column picks the scorer by an exact name, such as openai/gsm8k. A local path or a new dataset's
      name matches none.
    fixes:
      - {text: Point custom_reward_function.path at your own compute_score, trainers: [verl]}
      - {text: 'Write a built-in name into the data_source column, such as openai/gsm8k, or nq in Search-R1'}
      - {text: Add your name to _select_rm_score_fn in verl/trainer/main_ppo.py, trainers: [search-r1]}
    sources:
      - https://github.com/verl-project/verl/blob/v0.4.1/verl/utils/reward_score/__init__.py
      - https://github.com/PeterGriffinJin/Search-R1/blob/main/verl/trainer/main_ppo.py
      - https://github.com/verl-project/verl/issues/3450
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      NotImplementedError: Reward function is not implemented for data_source='my/puzzles'

  - id: verl-column-missing
    category: data
    match:
      message: 'KeyError: ''(?P<column>reward_model|ground_truth|data_source|prompt|extra_info)'''
      frame: verl/
    title: The dataset has no {column}
    cause: >-
      verl reads prompt (a list of messages), data_source, and reward_model with a ground_truth inside. A raw download
      has none of them.
    fixes:
      - {text: 'Convert the data as the scripts in examples/data_preprocess do, so that every row has {column}'}
      - {text: 'If a column only has another name, set data.prompt_key or data.reward_fn_key'}
    sources:
      - https://github.com/verl-project/verl/issues/758
      - https://github.com/verl-project/verl/blob/v0.4.1/verl/workers/reward_manager/naive.py
    sample: |
      Traceback (most recent call last):
        File "/srv/verl/workers/reward_manager/naive.py", line 223, in __call__
          truth = item.non_tensor_batch["reward_model"]["ground_truth"]
      KeyError: 'reward_model'

  - id: verl-extra-info-null
    category: data
    match:
      - {message: '''NoneType'' object has no attribute ''get''', frame: rl_dataset.py}
      - message: '''(?:str|NoneType)'' object (?:has no attribute ''get''|does not support item assignment)'
        frame: [verl/, extra_info]
    title: A row's extra_info is not a dict
    cause: It is null or text in some rows, as happens when files with and without the column are joined.
    fixes:
      - {text: 'Give every row an extra_info dict, with at least an index'}
      - {text: 'Upgrade to verl 0.6 or later, which fills in a null one', trainers: [verl]}
    sources:
      - https://github.com/verl-project/verl/pull/3272
      - https://github.com/verl-project/verl/blob/v0.4.1/verl/utils/dataset/rl_dataset.py
    sample: |
      Traceback (most recent call last):
        File "/srv/verl/utils/dataset/rl_dataset.py", line 202, in __getitem__
          index = row_dict.get("extra_info", {}).get("index", 0)
      AttributeError: 'NoneType' object has no attribute 'get'

  - id: verl-prompt-not-messages
    category: data
    match:
      message: 'string indices must be integers|''str object'' has no attribute|''str'' object has no attribute ''(?:tolist|get)'''
      frame: rl_dataset.py
    title: The prompt column holds text where messages are expected
    cause: >-
      Each prompt goes through the chat template, so it must be a list of role and content pairs. JSON saved as a string
      doesn't count.
    keys: [data.prompt_key]
    fixes:
      - {text: 'Store each prompt as a list with one message, with role user and the text as content'}
    sources: [https://github.com/verl-project/verl/blob/v0.4.1/verl/utils/dataset/rl_dataset.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/verl/utils/dataset/rl_dataset.py", line 124, in _build_messages
          content = message["content"]
      TypeError: string indices must be integers, not 'str'

  - id: verl-no-batches
    category: data
    match:
      - {message: '(?:Train|Validation) dataloader is empty'}
      - {exception: AssertionError, frame: _dataloader) >= 1}
      - message: 'num_samples should be a positive integer value, but got num_samples=0|batch_size should be a positive integer value, but got batch_size=0'
        frame: _create_dataloader
    title: Too few rows are left for one batch
    cause: >-
      The last partial batch is dropped, after prompts longer than data.max_prompt_length have been filtered out. The
      log's "dataset len" lines show what was left.
    keys: [data.train_batch_size, data.max_prompt_length]
    fixes:
      - {text: Lower data.train_batch_size (or data.val_batch_size) below the number of rows, effect: experiment}
      - {text: 'If filtering took the rows, raise data.max_prompt_length', set: {data.max_prompt_length: '{double}'}}
    sources:
      - https://github.com/verl-project/verl/blob/v0.4.1/verl/trainer/ppo/ray_trainer.py
      - https://github.com/PeterGriffinJin/Search-R1/blob/main/verl/trainer/ppo/ray_trainer.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AssertionError: Train dataloader is empty!

  - id: verl-data-file-missing
    category: data
    match: {message: 'FileNotFoundError', frame: [verl/, _read_files_and_]}
    title: A data file wasn't found
    cause: >-
      Paths are opened by a Ray worker, which may have another working folder, or run on another node. The defaults
      point into ~/data.
    keys: [data.train_files, data.val_files]
    fixes:
      - {text: Give data.train_files and data.val_files as absolute paths that every node can read}
      - {text: 'If the parquet files were never made, run the dataset''s preprocessing script first'}
    sources: [https://github.com/verl-project/verl/blob/v0.4.1/verl/utils/dataset/rl_dataset.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/verl/utils/dataset/rl_dataset.py", line 211, in _read_files_and_tokenize
          frame = datasets.load_dataset("parquet", data_files=path)
      FileNotFoundError: Unable to find '/data/gsm8k/train.parquet'

  - id: verl-reward-file-missing
    category: config
    match:
      - {message: '(?:Reward function|Custom type) file ''[^'']*'' not found|Custom module file not found'}
      - {message: '(?:Reward function|Custom type) ''\w+'' not found in|Object not found in module'}
    title: A custom function's file or name wasn't found
    cause: A Ray worker loads it by path and name, from its own working folder.
    fixes:
      - {text: 'Make custom_reward_function.path (or data.custom_cls.path) absolute, and readable on every node'}
      - {text: Set custom_reward_function.name to a function in that file; the default is compute_score}
    sources:
      - https://github.com/verl-project/verl/blob/v0.4.1/verl/trainer/ppo/reward.py
      - https://github.com/verl-project/verl/blob/v0.9.0/verl/utils/import_utils.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      FileNotFoundError: Reward function file 'rewards/mine.py' not found.

  - id: verl-reward-signature
    category: code
    match:
      message: 'got an unexpected keyword argument ''(?P<name>data_sources?|solution_strs?|ground_truths?|extra_infos?|reward_router_address|reward_model_tokenizer)'''
    title: The reward function doesn't accept {name}
    cause: >-
      verl calls it by keyword, with data_source, solution_str, ground_truth and extra_info. The batch reward manager
      passes lists under plural names.
    fixes:
      - {text: 'Declare it as compute_score(data_source, solution_str, ground_truth, extra_info=None, **kwargs)'}
      - {text: Check that reward_model.reward_manager is the one that the function was written for}
    sources:
      - https://github.com/verl-project/verl/blob/v0.4.1/verl/workers/reward_manager/naive.py
      - https://github.com/verl-project/verl/blob/v0.4.1/verl/workers/reward_manager/batch.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      TypeError: compute_score() got an unexpected keyword argument 'data_source'

  - id: verl-reward-shapes-differ
    category: code
    match:
      - {message: 'len\(lst\)=(?P<some>\d+), len\(sample_scores\)=(?P<all>\d+)'}
      - {message: 'key \S+ length (?P<some>\d+) is not equal to batch size (?P<all>\d+)'}
    title: A per-sample value has {some} entries for {all} samples
    cause: >-
      Usually the reward function returns a dict for some samples, and a number or other keys for the rest. Mixing data
      sources does it, as math_dapo returns a dict and most scorers a number.
    fixes:
      - {text: Wrap the scorers in a custom_reward_function that returns the same keys for every sample}
    sources:
      - https://github.com/verl-project/verl/blob/v0.4.1/verl/trainer/ppo/ray_trainer.py
      - https://github.com/verl-project/verl/blob/v0.6.1/verl/protocol.py
      - https://github.com/verl-project/verl/issues/1031
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AssertionError: score: len(lst)=30, len(sample_scores)=530

  - id: verl-reward-not-a-number
    category: code
    match:
      - {message: 'can''t assign a \S+ to a torch\.\S*Tensor', frame: verl/}
      - {message: 'KeyError: ''score''', frame: reward}
    title: The reward function didn't return a score
    cause: It must return a number, or a dict with a score key, on every path. A branch without a return gives None.
    fixes:
      - {text: 'Make compute_score return a float or a dict with score, also when parsing fails'}
    sources: [https://github.com/verl-project/verl/blob/v0.4.1/verl/workers/reward_manager/naive.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/verl/workers/reward_manager/naive.py", line 151, in __call__
          reward_tensor[i, length - 1] = reward
      TypeError: can't assign a NoneType to a torch.FloatTensor

  - id: verl-reward-extra-not-numeric
    category: code
    match: {exception: [TypeError, ValueError, UFuncTypeError], frame: process_validation_metrics}
    title: A value from the reward function can't be averaged
    cause: >-
      Validation takes the mean of every key that the function returns, except text. None, lists and dicts break it.
    fixes:
      - {text: 'Return only numbers or strings from compute_score, with the same keys for every sample'}
    sources: [https://github.com/verl-project/verl/blob/v0.4.1/verl/trainer/ppo/metric_utils.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/verl/trainer/ppo/metric_utils.py", line 106, in process_validation_metrics
          mean = np.mean(values)
      TypeError: unsupported operand type(s) for +: 'NoneType' and 'float'

  - id: verl-dump-not-json
    category: code
    match: {message: 'Object of type (?P<kind>\w+) is not JSON serializable', frame: _dump_generations}
    title: A {kind} can't be written to the generation dump
    cause: The dump holds the reward function's extra values, and json refuses numpy and torch types.
    fixes:
      - {text: Return plain Python floats and strings from compute_score}
      - {text: Turn the dumps off, unset: [trainer.rollout_data_dir, trainer.validation_data_dir]}
    sources: [https://github.com/verl-project/verl/blob/v0.4.1/verl/trainer/ppo/ray_trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/verl/trainer/ppo/ray_trainer.py", line 133, in _dump_generations
          lines.append(json.dumps(entry))
      TypeError: Object of type int64 is not JSON serializable

  - id: verl-too-few-useful-groups
    category: data
    match: {message: 'Generated too many'}
    title: DAPO couldn't fill a batch with groups whose rewards differ
    cause: >-
      It drops prompts whose responses all score the same. The data is too hard or too easy, or the reward never parses
      an answer.
    fixes:
      - {text: 'Read a few responses and their scores, to see that the reward can be earned'}
      - text: Lift the limit with algorithm.filter_groups.max_num_gen_batches=0
        set: {algorithm.filter_groups.max_num_gen_batches: 0}
        confirmed: false
      - {text: Raise data.gen_batch_size, set: {data.gen_batch_size: '{double}'}, confirmed: false}
    sources:
      - https://github.com/verl-project/verl/issues/1108
      - https://github.com/verl-project/verl/blob/v0.4.1/recipe/dapo/dapo_ray_trainer.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: num_gen_batches=10 >= max_num_gen_batches=10. Generated too many. Please check your data.

  - id: verl-raw-chat-missing
    category: config
    match: {message: 'KeyError: ''raw_prompt''|need data\.return_raw_chat=True'}
    title: The rollout needs the prompts as messages
    cause: >-
      Async and multi-turn rollouts apply the chat template themselves. The dataset passes messages on only when asked.
    fixes:
      - {text: Turn on data.return_raw_chat, set: {data.return_raw_chat: true}}
    sources:
      - https://github.com/verl-project/verl/blob/v0.4.1/verl/workers/rollout/sglang_rollout/sglang_rollout.py
      - https://github.com/verl-project/verl/blob/v0.6.1/verl/utils/dataset/rl_dataset.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      KeyError: 'raw_prompt'

  - id: verl-no-processor
    category: model
    match: {message: 'processor is needed to process multimodal data'}
    title: The data has images or videos, but the model has no processor
    cause: The model is text-only, or its folder lacks preprocessor_config.json, as a merged checkpoint can.
    fixes:
      - {text: Copy the processor's files from the base model into actor_rollout_ref.model.path}
      - {text: 'For a text model, drop the images column from the data'}
    sources: [https://github.com/verl-project/verl/blob/v0.9.0/verl/utils/dataset/rl_dataset.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AssertionError: processor is needed to process multimodal data

  - id: verl-union-conflict
    category: code
    match:
      message: '(?P<name>\w+) in \w+_dict1 and \w+_dict2 are not the same object|Conflicting values for meta_info key'
    title: Two batches that are being joined disagree on a key
    cause: >-
      DataProto wants shared keys to be equal. NaN never equals itself, so one in a column or in the log-probs does it
      too.
    fixes:
      - {text: 'Pop {name} from one batch before the union at {own_frame}'}
      - text: Look for NaN or missing values in the dataset's extra columns, and drop those columns
        confirmed: false
    sources:
      - https://github.com/verl-project/verl/blob/v0.4.1/verl/protocol.py
      - https://github.com/verl-project/verl/blob/v0.6.1/verl/protocol.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AssertionError: level in tensor_dict1 and tensor_dict2 are not the same object
