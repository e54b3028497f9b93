# Hydra and OmegaConf. Hydra prints its own errors without a traceback.
version: 1
rules:
  - id: hydra-key-already-there
    category: config
    ends_job: true
    match: {line: 'Could not append to config\. An item is already at ''(?P<key>[^'']+)'''}
    title: '{key} is in the config already'
    cause: >-
      A leading + adds a new key. This release has the key, which the one that the script was written for may not have
      had.
    keys: ['{key}']
    fixes:
      - {text: 'Remove the + before {key}, or write ++, which works either way'}
    sources: [https://github.com/facebookresearch/hydra/blob/1.3_branch/hydra/_internal/config_loader_impl.py]
    sample: |
      Could not append to config. An item is already at 'trainer.val_before_train'.

  - id: hydra-override-syntax
    category: config
    ends_job: true
    match:
      line: 'LexerNoViableAltException|no viable alternative at input|(?:mismatched|extraneous) input ''.{0,80}'' expecting|Error parsing override ''|missing EQUAL at '''
    title: Hydra can't parse one of the overrides
    cause: >-
      A value has a comma, bracket, = or non-ASCII character outside quotes, or a word without = got in. A space after a
      line's backslash, or an empty variable, does that.
    fixes:
      - {text: 'Quote the value twice, as key="''value''", and leave no spaces around = or inside a list'}
      - {text: Remove spaces and comments after the backslashes that continue lines}
    sources:
      - https://github.com/facebookresearch/hydra/blob/1.3_branch/hydra/core/override_parser/overrides_parser.py
      - https://github.com/facebookresearch/hydra/blob/1.3_branch/hydra/core/override_parser/overrides_visitor.py
    sample: |
      mismatched input '=' expecting <EOF>
      See https://hydra.cc/docs/1.2/advanced/override_grammar/basic for details

  - id: hydra-comma-in-value
    category: config
    ends_job: true
    match: {line: 'Ambiguous value for argument ''(?P<key>[^''=]+)'}
    title: Hydra reads the commas in {key} as a sweep
    cause: A bare comma separates the values of a multirun.
    keys: ['{key}']
    fixes:
      - {text: 'Write a list as {key}=[a,b], or quote text as {key}="''a,b''"'}
    sources: [https://github.com/facebookresearch/hydra/blob/1.3_branch/hydra/_internal/config_loader_impl.py]
    sample: |
      Ambiguous value for argument 'trainer.logger=console,wandb'

  - id: hydra-config-not-found
    category: config
    ends_job: true
    match: {line: 'Cannot find primary config ''|Primary config (?:directory|module) (?:''\S+'' )?not found'}
    title: Hydra can't find the main config file
    cause: A relative --config-path starts at the Python file that has @hydra.main, not at the working folder.
    fixes:
      - {text: 'Give --config-path as an absolute folder, and --config-name as a file in it'}
    sources: [https://github.com/facebookresearch/hydra/blob/1.3_branch/hydra/_internal/config_loader_impl.py]
    sample: |
      Cannot find primary config 'my_trainer'. Check that it's in your config search path.

  - id: hydra-default-not-found
    category: config
    ends_job: true
    match: {line: 'In ''[^'']+'': Could not (?:find|load) ''(?P<name>[^'']+)'''}
    title: Hydra can't find the config {name}
    cause: >-
      A defaults list or a group override names it, and it isn't on the search path. A file:// search path is relative
      to the working folder.
    fixes:
      - {text: 'Launch from the trainer''s repository root, or write hydra.searchpath with pkg:// or an absolute path'}
      - {text: 'Check {name} against the files of the installed release'}
    sources: [https://github.com/facebookresearch/hydra/blob/1.3_branch/hydra/_internal/defaults_list.py]
    sample: |
      In 'my_trainer': Could not load 'ppo_trainer'.

  - id: hydra-delete-missing
    category: config
    ends_job: true
    match: {line: 'Could not delete from config\. (?:The value of )?''(?P<key>[^'']+)'''}
    title: Hydra can't delete {key}
    cause: A leading ~ removes a key, and the config lacks this one or has another value for it.
    fixes:
      - {text: 'Remove the override ~{key}'}
    sources: [https://github.com/facebookresearch/hydra/blob/1.3_branch/hydra/_internal/config_loader_impl.py]
    sample: |
      Could not delete from config. 'trainer.profile' does not exist.

  - id: hydra-merge-failed
    category: config
    ends_job: true
    fallback: true
    match: {line: 'Error merging override \+*(?P<key>[\w.]+)'}
    title: The value of {key} doesn't fit the config
    cause: Its type differs from the key's, or a part of its path isn't a section.
    keys: ['{key}']
    fixes:
      - {text: 'Compare {key} with its default, which --cfg job prints'}
    sources: [https://github.com/facebookresearch/hydra/blob/1.3_branch/hydra/_internal/config_loader_impl.py]
    sample: |
      Error merging override trainer.logger.name=console

  - id: hydra-target-unknown-field
    category: config
    match:
      message: 'Error in call to target ''[\w.]*?(?P<target>\w+)'':\s*TypeError\(.{0,100}unexpected keyword argument \\?''(?P<name>\w+)'
    title: '{target} has no setting {name}'
    cause: >-
      The section is turned into a dataclass, which refuses keys that were added with + or that belong to another
      release.
    fixes:
      - {text: 'Remove {name} from that section, or move it to where this release has it'}
    sources: [https://github.com/facebookresearch/hydra/blob/1.3_branch/hydra/_internal/instantiate/_instantiate2.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      hydra.errors.InstantiationException: Error in call to target 'verl.workers.config.FSDPEngineConfig':
      TypeError("FSDPEngineConfig.__init__() got an unexpected keyword argument 'grad_offload'")

  - id: hydra-target-not-found
    category: dependency
    fallback: true
    match: {line: 'Error locating target ''(?P<target>[\w.]+)'''}
    title: Hydra can't import a class that the config names
    cause: >-
      It is {target}. The config comes from another release than the installed code, or importing its module failed.
    fixes:
      - {text: Have Hydra show the import's own error, env: {HYDRA_FULL_ERROR: '1'}}
      - {text: Use the config files of the installed release}
    sources: [https://github.com/facebookresearch/hydra/blob/1.3_branch/hydra/_internal/instantiate/_instantiate2.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      hydra.errors.InstantiationException: Error locating target 'verl.workers.config.FSDPActorConfig'

  - id: hydra-target-refused
    category: config
    fallback: true
    match: {line: 'Error in call to target ''[\w.]*?(?P<target>\w+)'''}
    title: '{target} refused its settings'
    cause: Hydra built it from a section of the config, and its constructor raised the error in the message.
    fixes:
      - {text: 'Correct what the message names, in the section after full_key'}
      - {text: Have Hydra show the whole stack, env: {HYDRA_FULL_ERROR: '1'}}
    sources: [https://github.com/facebookresearch/hydra/blob/1.3_branch/hydra/_internal/instantiate/_instantiate2.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      hydra.errors.InstantiationException: Error in call to target 'verl.workers.config.FSDPOptimizerConfig':
      AssertionError()

  - id: omegaconf-key-missing
    category: config
    match:
      message: 'Key ''\w+'' (?:is not in struct|not in '')|Missing key \w+'
      exception: [ConfigAttributeError, ConfigKeyError]
    title: The code reads a key that the config doesn't have
    cause: >-
      {own_frame} asked for it. The YAML is older than the code, as when a recipe or a copied config meets a newer
      trainer.
    fixes:
      - {text: 'Add the key after full_key in the message, with a leading + and the trainer''s default'}
      - {text: 'Base your YAML on the installed release''s config, or install the release that it was written for'}
    sources: [https://github.com/omry/omegaconf/blob/2.3_branch/omegaconf/dictconfig.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      omegaconf.errors.ConfigAttributeError: Key 'use_kl_in_reward' is not in struct

  - id: omegaconf-value-missing
    category: config
    match: {message: 'Missing mandatory value: (?P<key>[\w.]+)'}
    title: '{key} must be given a value'
    cause: Its default is ???, which means that it has none.
    keys: ['{key}']
    fixes:
      - {text: 'Set {key}'}
    sources: [https://github.com/omry/omegaconf/blob/2.3_branch/omegaconf/basecontainer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      omegaconf.errors.MissingMandatoryValue: Missing mandatory value: data.train_files

  - id: omegaconf-interpolation-key
    category: config
    match: {message: 'Interpolation key ''(?P<key>[^'']+)'' not found'}
    title: The config refers to {key}, which doesn't exist
    cause: >-
      A reference points at a key that was moved or removed, or a shell variable in single quotes reached the config
      unexpanded.
    fixes:
      - {text: 'Add {key}, or correct the reference to it'}
      - {text: 'If it is a shell variable, put it in double quotes'}
    sources: [https://github.com/omry/omegaconf/blob/2.3_branch/omegaconf/base.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      omegaconf.errors.InterpolationKeyError: Interpolation key 'project_name' not found

  - id: omegaconf-variable-unset
    category: config
    match: {message: 'Environment variable ''(?P<name>\w+)'' not found'}
    title: The config reads the variable {name}, which isn't set
    cause: >-
      It is resolved in the process that uses it. A Ray worker on a running cluster doesn't get your shell's variables.
    fixes:
      - {text: 'Export {name}, and pass it in the Ray job''s runtime environment'}
    sources: [https://github.com/omry/omegaconf/blob/2.3_branch/omegaconf/resolvers/oc/__init__.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      omegaconf.errors.InterpolationResolutionError: KeyError raised while resolving interpolation: "Environment variable 'DATA_DIR' not found"

  - id: omegaconf-resolver-unknown
    category: config
    match: {message: 'Unsupported interpolation type (?P<name>[\w.]+)'}
    title: The config uses the resolver {name}, which isn't registered
    cause: The trainer's own entry script registers it. A custom or older script, or a Ray worker, hasn't.
    fixes:
      - {text: 'Register {name} with OmegaConf.register_new_resolver before loading, or write the value out'}
    sources: [https://github.com/omry/omegaconf/blob/2.3_branch/omegaconf/base.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      omegaconf.errors.UnsupportedInterpolationType: Unsupported interpolation type mul

  - id: omegaconf-wrong-type
    category: config
    match: {message: 'Value ''(?P<value>.{0,60}?)'' (?:of type ''\w+'' )?could not be converted to (?P<kind>\w+)'}
    title: A setting's value isn't a valid {kind}
    cause: It is '{value}'. An unset shell variable gives an empty one.
    fixes:
      - {text: Correct the key after full_key in the message}
    sources: [https://github.com/omry/omegaconf/blob/2.3_branch/omegaconf/nodes.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      omegaconf.errors.ValidationError: Value '1e3' of type 'str' could not be converted to Integer

  - id: omegaconf-error
    category: config
    fallback: true
    match:
      - {message: '^(?:omegaconf|hydra)\.errors\.\w+'}
      - {exception: [ValueError, TypeError, KeyError], frame: hydra/_internal/config_loader_impl.py}
    title: The config couldn't be read
    cause: Hydra or OmegaConf refused it. If the message has a full_key, that is the setting at fault.
    fixes:
      - {text: Print the composed config by adding --cfg job --resolve to the command}
    sources: [https://github.com/omry/omegaconf/blob/2.3_branch/omegaconf/errors.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      omegaconf.errors.ReadonlyConfigError: Cannot change read-only config container
