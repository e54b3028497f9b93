# Reading data with datasets and pyarrow.
version: 1
rules:
  - id: dataset-not-found
    category: data
    match:
      - {exception: [DatasetNotFoundError, DataFilesNotFoundError, EmptyDatasetError]}
      - message: 'Couldn''t find (?:any data file|a dataset script) at|FileNotFoundError: Unable to find ''|is neither a `Dataset` directory'
    title: The dataset isn't there
    cause: The path doesn't exist on this node or holds no data files, or the name on the Hub is wrong or private.
    fixes:
      - {text: 'Prepare the data first, and give its absolute path'}
    sources: [https://github.com/huggingface/datasets/blob/main/src/datasets/load.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 81, in main
      FileNotFoundError: Unable to find '/data/gsm8k/train.parquet'

  - id: dataset-saved-to-disk
    category: data
    match:
      - {message: saved using `save_to_disk`}
    title: The dataset was written by save_to_disk
    cause: load_dataset can't read that layout.
    fixes:
      - {text: 'Read it with load_from_disk, or export it with to_parquet'}
    sources: [https://github.com/huggingface/datasets/blob/main/src/datasets/load.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 31, in main
      ValueError: You are trying to load a dataset that was saved using `save_to_disk`.

  - id: dataset-script
    category: dependency
    match:
      - {message: Dataset scripts are no longer supported}
    title: The dataset needs a loading script
    cause: datasets 4 no longer runs those.
    fixes:
      - {text: 'Use a Parquet copy, or an older datasets', command: pip install 'datasets<4'}
    sources: [https://github.com/huggingface/datasets/blob/main/src/datasets/load.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 22, in main
      RuntimeError: Dataset scripts are no longer supported, but found math.py

  - id: dataset-config-name
    category: data
    match:
      - {message: 'Config name is missing|BuilderConfig ''[^'']*'' not found'}
    title: The dataset needs the name of one of its subsets
    cause: The message lists them.
    fixes:
      - {text: Pass one as the second argument of load_dataset; a script's option is often dataset_config}
    sources: [https://github.com/huggingface/datasets/blob/main/src/datasets/builder.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 55, in main
      ValueError: Config name is missing.

  - id: dataset-split-missing
    category: data
    match:
      - {message: '(?:Unknown split "|Bad split: )(?P<split>[\w-]+)'}
      - {message: 'KeyError: ''(?P<split>[\w-]+)''', frame: datasets/dataset_dict.py in __getitem__}
    title: The dataset has no split {split}
    cause: Local files load as one split, named train.
    fixes:
      - {text: 'Name a split that exists, make one with train_test_split, or turn evaluation off'}
    sources: [https://github.com/huggingface/datasets/blob/main/src/datasets/builder.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 81, in main
      ValueError: Unknown split "test". Should be one of ['train'].

  - id: dataset-column-missing
    category: data
    match:
      - {message: 'not in the dataset\. Current columns|Column ''[^'']*'' doesn''t exist'}
      - {message: 'KeyError: ''', frame: datasets/formatting/formatting.py in __getitem__}
    title: The dataset lacks a column that the code reads
    cause: The script was written for a dataset with other column names.
    fixes:
      - {text: 'Rename the column with dataset.rename_column, or change the name that the script reads'}
    sources: [https://github.com/huggingface/datasets/blob/main/src/datasets/arrow_dataset.py]
    sample: |
      Traceback (most recent call last):
        File "/env/site-packages/datasets/formatting/formatting.py", line 40, in __getitem__
      KeyError: 'question'

  - id: dataset-from-newer-release
    category: dependency
    match:
      - {message: Feature type '\w+' not found|must be called with a dataclass type or instance}
    title: The data was written by a newer datasets
    cause: Its metadata names a type, such as List from datasets 4, that this release lacks.
    fixes:
      - &newer {text: Upgrade datasets, command: pip install -U datasets}
    sources: [https://github.com/huggingface/datasets/blob/main/src/datasets/features/features.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 62, in main
      ValueError: Feature type 'List' not found.

  - id: datasets-too-old
    category: dependency
    match:
      - message: cached in a LocalFileSystem is not supported|'\*\*' can only be an entire path component|'pyarrow' has no attribute 'PyExtensionType'
    title: datasets is too old for the installed fsspec or pyarrow
    cause: They dropped behaviour that it relies on.
    fixes:
      - *newer
    sources: [https://github.com/huggingface/datasets/blob/main/src/datasets/builder.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 34, in main
      NotImplementedError: Loading a dataset cached in a LocalFileSystem is not supported.

  - id: dataset-schemas-differ
    category: data
    match:
      - message: Couldn't cast|All the data files must have the same columns|The features can't be aligned|cannot mix (?:list|struct) and non-|changed from \w+ to \w+ in row
    title: The rows or files don't share one schema
    cause: Arrow needs each column, nested fields included, to have one type throughout.
    fixes:
      - {text: Give every file the same columns and types; store irregular fields as JSON text}
    sources: [https://github.com/huggingface/datasets/blob/main/src/datasets/exceptions.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 34, in main
      ValueError: The features can't be aligned because the key answer has unexpected type

  - id: parquet-damaged
    category: data
    match:
      - {message: Parquet magic bytes not found|Parquet file size is 0 bytes|Couldn't deserialize thrift}
    title: A data file isn't valid Parquet
    cause: It is cut short, is a Git LFS pointer, or is JSON under another name.
    fixes:
      - {text: Write or download it again; convert JSON with Dataset.to_parquet}
    sources: [https://github.com/huggingface/datasets/blob/main/src/datasets/packaged_modules/parquet/parquet.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 86, in main
      pyarrow.lib.ArrowInvalid: Parquet magic bytes not found in footer.

  - id: arrow-column-too-large
    category: data
    match:
      - {message: offset overflow while concatenating arrays|Nested data conversions not implemented for chunked array}
    title: A column holds more than 2 GB in one block
    cause: Arrow's 32-bit offsets overflow, most often with images.
    fixes:
      - {text: 'Write smaller files or row groups, and pass a small writer_batch_size to map'}
    sources: [https://github.com/huggingface/datasets/blob/main/src/datasets/arrow_dataset.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 88, in main
      pyarrow.lib.ArrowInvalid: offset overflow while concatenating arrays

  - id: dataset-worker-died
    category: host-memory
    match:
      - {message: One of the subprocesses has abruptly died during map}
    title: A process of dataset.map or filter died
    cause: It most likely ran out of RAM. The library hides the reason.
    fixes:
      - {text: Lower num_proc; with one process the real error shows}
    sources: [https://github.com/huggingface/datasets/blob/main/src/datasets/utils/py_utils.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 27, in main
      RuntimeError: One of the subprocesses has abruptly died during map operation.

  - id: dataset-empty
    category: data
    match:
      - message: num_samples should be a positive integer value, but got num_samples=0|is out of bounds for size 0\b.{0,3}$
    title: The dataset has no rows
    cause: The file is empty, or a length filter removed every row.
    fixes:
      - {text: 'Check the file, and raise the prompt length that the filter uses'}
    sources: [https://github.com/pytorch/pytorch/blob/main/torch/utils/data/sampler.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 31, in main
      ValueError: num_samples should be a positive integer value, but got num_samples=0

  - id: data-unreadable
    category: data
    fallback: true
    match:
      - exception: [DatasetGenerationError, DatasetGenerationCastError, ArrowInvalid, ArrowTypeError, ArrowNotImplementedError, NonMatchingSplitsSizesError, UnidentifiedImageError]
      - {exception: [JSONDecodeError, UnicodeDecodeError], frame: load_data}
    title: The data couldn't be read
    cause: A file is malformed, or a row has a value of another type than the rest.
    fixes:
      - {text: Load each file alone with datasets.load_dataset to find the one at fault}
    sources: [https://github.com/huggingface/datasets/blob/main/src/datasets/builder.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 40, in main
      datasets.exceptions.DatasetGenerationError: An error occurred while generating the dataset
