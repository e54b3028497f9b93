# Packages that are missing, or don't suit each other.
version: 1
rules:
  - id: package-missing
    category: dependency
    fallback: true
    match:
      - {message: 'No module named ''(?P<module>\w+)'''}
      - {message: 'No package metadata was found for (?P<module>[\w-]+)'}
    title: '{module} isn''t installed for this Python'
    cause: >-
      The job runs in another environment than you think, on this node or a worker's, or the package was never
      installed.
    fixes:
      - {text: 'Install the package that provides {module}; for the project''s own code, run `pip install -e .`'}
      - {text: See which Python the job uses, command: which python}
    sources: [https://docs.python.org/3/library/exceptions.html#ModuleNotFoundError]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 65, in main
      ModuleNotFoundError: No module named 'einops'

  - id: package-other-version
    category: dependency
    fallback: true
    match:
      - {message: 'cannot import name ''(?P<name>\w+)'' from ''(?P<module>(?P<package>\w+)(?:\.\w+)*)'''}
      - {message: 'No module named ''(?P<module>(?P<package>\w+))\.(?P<name>[\w.]+)'''}
      - {message: 'module ''(?P<module>(?P<package>\w+)(?:\.\w+)*)'' has no attribute ''(?P<name>\w+)'''}
    title: The installed {module} has no {name}
    cause: >-
      The code at {frame} was written for another version of it. A local file or folder of the same name can also hide
      the package.
    fixes:
      - {text: 'Install the version of {package} that the trainer pins'}
      - &check {text: See which requirements are broken, command: pip check}
    sources: [https://docs.python.org/3/library/exceptions.html#ImportError]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 22, in main
      ImportError: cannot import name 'cached_download' from 'huggingface_hub'

  - id: transformers-name-gone
    category: dependency
    match:
      - {message: 'cannot import name ''(?P<name>\w+)'' from ''(?P<module>transformers[\w.]*)'''}
    title: This transformers has no {name} in {module}
    cause: >-
      The code at {frame} was written for another release. Version 5 dropped many names, and new models need new
      releases.
    fixes:
      - {text: 'If the code is older than transformers 5, go back', command: pip install 'transformers<5'}
      - {text: Otherwise install the transformers that the trainer pins}
    sources: [https://github.com/huggingface/transformers/blob/main/src/transformers/__init__.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 26, in main
      ImportError: cannot import name 'AutoModelForVision2Seq' from 'transformers'

  - id: import-circular
    category: dependency
    match:
      - {message: 'partially initialized module ''(?P<module>[\w.]+)'''}
    title: '{module} was used before it had finished importing'
    cause: A file of yours has a package's name, two modules import each other, or the install is broken.
    fixes:
      - {text: 'Rename any file or folder of yours named like {module}; otherwise reinstall it'}
    sources: [https://docs.python.org/3/library/exceptions.html#ImportError]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 37, in main
      AttributeError: partially initialized module 'datasets' has no attribute 'load_dataset'

  - id: import-failed
    category: dependency
    fallback: true
    match:
      - {exception: [ImportError, ModuleNotFoundError]}
      - {message: 'Failed to import [\w.]+ because of'}
    title: An import failed at {frame}
    cause: A package is missing, broken or of the wrong version. The message says which.
    fixes:
      - *check
      - &pins {text: 'Install the versions that the trainer pins, in a fresh environment'}
    sources: [https://docs.python.org/3/library/exceptions.html#ImportError]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 81, in main
      ImportError: Using this quantizer needs a newer bitsandbytes.

  - id: binary-other-torch
    category: dependency
    fallback: true
    match:
      - {message: '(?P<library>[\w.+-]{1,80}\.so)[\d.]*: undefined symbol'}
    title: '{library} was built against other libraries'
    cause: A compiled package fits one torch and CUDA, and one of them has changed since it was installed.
    fixes:
      - {text: 'Reinstall the package that holds {library}, built for this torch'}
      - {text: Check that LD_LIBRARY_PATH doesn't put another CUDA first}
    sources: [https://docs.python.org/3/library/exceptions.html#ImportError]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 87, in main
      ImportError: /env/fused_ops.so: undefined symbol: _ZN2at4_ops5zeros

  - id: shared-library-missing
    category: dependency
    fallback: true
    match:
      - {message: '(?P<library>lib[\w.+-]{1,60}): cannot open shared object file'}
    title: '{library} isn''t on this node''s library path'
    cause: A package was built for another CUDA version, or needs a system library that isn't installed.
    fixes:
      - {text: 'Install a build for your CUDA, or add the folder with {library} to LD_LIBRARY_PATH'}
    sources: [https://docs.python.org/3/library/exceptions.html#ImportError]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 33, in main
      ImportError: libaio.so.1: cannot open shared object file: No such file or directory

  - id: system-library-too-old
    category: dependency
    match:
      - {message: 'version `(?P<version>(?:GLIBCXX|CXXABI|GLIBC)_[\d.]+)'' not found(?![^\n]*flash_attn)'}
    title: A package needs {version}, which this system lacks
    cause: It was built on a newer system.
    fixes:
      - text: For GLIBCXX or CXXABI under conda, update its C++ library
        command: conda install -c conda-forge libstdcxx-ng
      - {text: 'Otherwise build the package here, or use a newer container'}
    sources: [https://docs.python.org/3/library/exceptions.html#ImportError]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 88, in main
      ImportError: /lib/libstdc++.so.6: version `GLIBCXX_3.4.32' not found

  - id: torchvision-other-torch
    category: dependency
    match:
      - message: operator torchvision::nms does not exist|module 'torchvision' has no attribute 'extension'|PyTorch and torchvision were compiled with different
    title: torchvision was built for another torch
    cause: transformers imports it when it is there, so text models fail too.
    fixes:
      - {text: 'Install torch and torchvision together, from one index; or uninstall torchvision'}
    sources: [https://github.com/pytorch/pytorch/blob/main/torch/library.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 74, in main
      RuntimeError: operator torchvision::nms does not exist

  - id: numpy-2
    category: dependency
    match:
      - message: numpy\.dtype size changed|numpy\.core\.multiarray failed to import|_ARRAY_API not found|Numpy is not available|was removed in the NumPy 2|Numba needs NumPy|cannot import name '\w+' from 'numpy
    title: A package doesn't work with the installed NumPy
    cause: It was built or written for an older one, most often NumPy 1.
    fixes:
      - {text: 'Go back to NumPy 1, unless another package needs 2', command: pip install 'numpy<2'}
    sources: [https://github.com/numpy/numpy/blob/main/numpy/__init__.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 24, in main
      ValueError: numpy.dtype size changed, may indicate binary incompatibility.

  - id: requirement-not-met
    category: dependency
    match:
      - {message: '(?P<need>[\w-]{1,40}[<>=][\d<>=!,.]{1,40}) is required for a normal functioning'}
      - {message: 'with `PyTorch` requires `(?P<need>[^`]+)`'}
    title: transformers needs {need}
    cause: It checks its dependencies' versions.
    fixes:
      - {text: Install it, command: 'pip install {need}'}
    sources: [https://github.com/huggingface/transformers/blob/main/src/transformers/utils/versions.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 68, in main
      ImportError: tokenizers>=0.21,<0.22 is required for a normal functioning of this module, but found tokenizers==0.20.3.

  - id: pkg-resources-gone
    category: dependency
    match:
      - {message: 'No module named ''(?:pkg_resources|distutils)'''}
    title: A package needs an older setuptools
    cause: Python 3.12 dropped distutils, and setuptools 82 dropped pkg_resources.
    fixes:
      - {text: Install one that has both, command: pip install 'setuptools<81'}
    sources: [https://docs.python.org/3/whatsnew/3.12.html]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 72, in main
      ModuleNotFoundError: No module named 'pkg_resources'

  - id: python-too-old
    category: dependency
    match:
      - message: '''type'' object is not subscriptable|unsupported operand type\(s\) for \|: ''(?:type|types\.GenericAlias)''|cannot import name ''\w+'' from ''typing'''
    title: The code needs a newer Python
    cause: '{frame} uses type annotations that this Python doesn''t have.'
    fixes:
      - {text: 'Make the environment with a newer Python, or install an older release of that package'}
    sources: [https://docs.python.org/3/whatsnew/3.10.html]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 87, in main
      TypeError: unsupported operand type(s) for |: 'type' and 'NoneType'

  - id: antlr-conflict
    category: dependency
    match:
      - {message: Could not deserialize ATN with version}
    title: Two packages want different ANTLR runtimes
    cause: Hydra and OmegaConf need 4.9. math-verify may install a later one, and its 0.5.2 needs 4.13.
    fixes:
      - text: Install Hydra's runtime, with a math-verify that accepts it
        command: pip install antlr4-python3-runtime==4.9.3 'math-verify>=0.8'
    sources: [https://github.com/antlr/antlr4/issues/3753]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 85, in main
      Exception: Could not deserialize ATN with version 3 (expected 4).

  - id: call-other-version
    category: dependency
    fallback: true
    match:
      - {message: 'got an unexpected keyword argument ''(?P<name>\w+)''', frame: -packages/}
    title: A function was called with {name}, which it doesn't take
    cause: >-
      The caller at {frame} and the function are probably from releases that don't go together, or {name} is misspelt in
      a config.
    fixes:
      - *pins
      - *check
    sources: [https://docs.python.org/3/library/exceptions.html#TypeError]
    sample: |
      Traceback (most recent call last):
        File "/env/site-packages/accelerate/accelerator.py", line 32, in unwrap_model
      TypeError: extract_model() got an unexpected keyword argument 'keep_torch_compile'

  - id: package-hidden-by-upload
    category: dependency
    match:
      - message: 'cannot import name ''\w+'' from ''(?P<module>datasets|transformers|tokenizers|wandb)'' \(\S*working_dir_files/'
    title: A folder in the job's working_dir shadows the package {module}
    cause: Ray puts working_dir first on the path, so your {module} folder is imported in place of the installed one.
    fixes:
      - {text: 'Set working_dir to the repository''s root, not to a package in it, or rename the folder'}
    sources: [https://docs.ray.io/en/latest/ray-core/handling-dependencies.html]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 3, in <module>
      ImportError: cannot import name 'load_dataset' from 'datasets' (/tmp/ray/s/working_dir_files/p/datasets/__init__.py)

  - id: native-symbol-missing
    category: dependency
    match:
      - line: 'Invalid handle\. Cannot load symbol (?P<symbol>\w+)'
    title: A CUDA library has no {symbol}
    cause: >-
      cuDNN loads cuBLAS and its own parts while the job runs. It didn't find one, or found another CUDA release's.
    fixes:
      - {text: 'Take other CUDA toolkits off LD_LIBRARY_PATH, or put site-packages/nvidia/*/lib first'}
      - text: Check that cuDNN and cuBLAS are for the same major CUDA version as torch
        command: pip list | grep -i -E 'torch|cudnn|cublas'
        confirmed: false
    sources: [https://github.com/verl-project/verl/issues/5659, https://github.com/PaddlePaddle/PaddleOCR/issues/16512]
    sample: |
      Invalid handle. Cannot load symbol cudnnCreateTensorDescriptor
