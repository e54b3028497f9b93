version: 1
rules:
  - id: search-r1-context-cut
    category: sequence-length
    match: {exception: RuntimeError, message: batch size must be positive, frame: llm_agent/generation.py}
    title: The multi-turn context outgrew data.max_prompt_length
    cause: >-
      No batch size is wrong. Each turn adds a response and an observation, and a context past data.max_prompt_length
      is cut from the left, losing the question and position 0. With use_remove_padding, transformers finds sequences
      by that position, so a micro-batch of cut sequences seems to hold none.
    keys: [data.max_prompt_length, data.max_obs_length, max_turns]
    fixes:
      - text: Raise data.max_prompt_length to max_start_length + (max_response_length + max_obs_length) × max_turns
      - {text: Lower data.max_obs_length, set: {data.max_obs_length: '{half}'}, effect: experiment}
      - {text: Lower max_turns, set: {max_turns: '{half}'}, effect: experiment}
    sources: [https://github.com/PeterGriffinJin/Search-R1/blob/main/search_r1/llm_agent/generation.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/Search-R1/search_r1/llm_agent/generation.py", line 280, in run_llm_loop
          gen_output = self._generate_with_gpu_padding(rollings_active)
        File "/env/lib/python3.9/site-packages/flash_attn/flash_attn_interface.py", line 165, in _flash_attn_varlen_forward
          out, softmax_lse, S_dmask, rng_state = flash_attn_gpu.varlen_fwd(
      RuntimeError: batch size must be positive

  - id: search-r1-retriever-down
    category: service
    transient: true
    match:
      - exception: [ConnectionError, ConnectionRefusedError, MaxRetryError, ProxyError, ReadTimeout]
        frame: _batch_search
      - {message: 'Max retries exceeded with url: /retrieve'}
    title: The retrieval server doesn't answer
    cause: >-
      It runs apart from training and takes minutes to load its index. It isn't up yet, has died, or is on another node
      than the trainer.
    keys: [retriever.url]
    fixes:
      - {text: 'Start retrieval_launch.sh, and wait for "Uvicorn running" before training'}
      - {text: 'On several nodes, put the server''s real address in retriever.url'}
      - {text: 'Behind a proxy, add the server''s host to no_proxy', confirmed: false}
    sources:
      - https://github.com/PeterGriffinJin/Search-R1/blob/main/search_r1/llm_agent/generation.py
      - https://github.com/PeterGriffinJin/Search-R1/issues/43
    sample: |
      Traceback (most recent call last):
        File "/srv/search_r1/llm_agent/generation.py", line 235, in _batch_search
          return requests.post(self.config.search_url, json=payload).json()
      requests.exceptions.ConnectionError: HTTPConnectionPool(host='127.0.0.1', port=8000): Max retries exceeded with url: /retrieve

  - id: search-r1-retriever-bad-reply
    category: service
    match:
      - {exception: JSONDecodeError, frame: _batch_search}
      - {exception: JSONDecodeError, frame: /retrieve}
      - {message: 'KeyError: ''result''', frame: batch_search}
    title: The retriever's reply isn't a search result
    cause: The server failed on the request, or a proxy or another service answered in its place.
    keys: [retriever.url]
    fixes:
      - {text: 'Read the output of retrieval_launch.sh, which has the real error'}
      - {text: 'Check that retriever.url is that server''s, and that no_proxy has its host', confirmed: false}
    sources:
      - https://github.com/PeterGriffinJin/Search-R1/blob/main/search_r1/llm_agent/generation.py
      - https://github.com/PeterGriffinJin/Search-R1/issues/43
    sample: |
      Traceback (most recent call last):
        File "/srv/search_r1/llm_agent/generation.py", line 235, in _batch_search
          return requests.post(self.config.search_url, json=payload).json()
      requests.exceptions.JSONDecodeError: Expecting value: line 1 column 1 (char 0)

  - id: faiss-gpu-oom
    category: gpu-memory
    match:
      message: '(?:faiss|StandardGpuResources)[\s\S]{0,600}(?:alloc fail type|cudaMalloc error out of memory|[Ff]ailed to cudaMalloc)'
    title: The retrieval index doesn't fit on the GPUs
    cause: >-
      With --faiss_gpu the index is spread over every visible GPU. The flat Wikipedia index takes about 32 GB there.
    fixes:
      - {text: Give the retriever more free GPUs through CUDA_VISIBLE_DEVICES}
      - {text: 'Drop --faiss_gpu, and use the HNSW index on the CPU or BM25', effect: experiment}
    sources:
      - https://github.com/PeterGriffinJin/Search-R1/blob/main/search_r1/search/retrieval_server.py
      - https://github.com/PeterGriffinJin/Search-R1/issues/54
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: Error in faiss::gpu::allocMemory: StandardGpuResources: alloc fail type FlatData dev 0 (cudaMalloc error out of memory [2])

  - id: faiss-without-gpu
    category: dependency
    match: {message: 'module ''faiss'' has no attribute ''(?:Gpu|StandardGpu|index_cpu_to)'}
    title: The installed faiss has no GPU support
    cause: --faiss_gpu needs the faiss-gpu build, and faiss-cpu is what was imported.
    fixes:
      - {text: Install it in the retriever's environment, command: conda install -c pytorch -c nvidia faiss-gpu=1.8.0}
      - {text: 'Drop --faiss_gpu, and use the HNSW index', effect: experiment}
    sources:
      - https://github.com/PeterGriffinJin/Search-R1/blob/main/search_r1/search/retrieval_server.py
      - https://github.com/PeterGriffinJin/Search-R1/blob/main/README.md
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AttributeError: module 'faiss' has no attribute 'GpuMultipleClonerOptions'

  - id: faiss-index-unreadable
    category: data
    match: {exception: RuntimeError, frame: [faiss, read_index]}
    title: The retrieval index can't be read
    cause: The path is wrong, or the file is incomplete. The index is downloaded in parts that must be joined.
    fixes:
      - {text: 'Join the parts, and check index_file in retrieval_launch.sh', command: cat part_* > e5_Flat.index}
    sources: [https://github.com/PeterGriffinJin/Search-R1/blob/main/README.md]
    sample: |
      Traceback (most recent call last):
        File "/srv/search_r1/search/retrieval_server.py", line 178, in __init__
          self.index = faiss.read_index(self.index_path)
      RuntimeError: Error: 'f' failed: could not open /data/e5_Flat.index for reading: No such file or directory

  - id: search-r1-corpus-is-archive
    category: data
    match:
      message: '''utf-8'' codec can''t decode|JSON parse error|An error occurred while generating the dataset'
      frame: load_corpus
    title: The retriever's corpus isn't plain JSON lines
    cause: The file is still compressed or archived, or its download was cut short.
    fixes:
      - text: See what the file is, and unpack it with gzip -d or tar -xf until it is text
        command: file wiki-18.jsonl
        confirmed: false
    sources: [https://github.com/PeterGriffinJin/Search-R1/blob/main/search_r1/search/retrieval_server.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/search_r1/search/retrieval_server.py", line 226, in load_corpus
          corpus = datasets.load_dataset("json", data_files=corpus_path)
      UnicodeDecodeError: 'utf-8' codec can't decode byte 0x80 in position 108: invalid start byte
