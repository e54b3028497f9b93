# The Hugging Face Hub.
version: 1
rules:
  - id: hub-path-not-a-folder
    category: config
    match:
      - {message: 'Repo id must (?:be in the form|use alphanumeric)|Incorrect path_or_model_id'}
    title: The model's path isn't a folder on this machine
    cause: So it was taken for a name on the Hub. Ray workers may have another working directory, or be on another node.
    fixes:
      - {text: 'Give an absolute path that exists on every node, with no ~ or unset variable in it'}
    sources: [https://github.com/huggingface/huggingface_hub/blob/main/src/huggingface_hub/utils/_validators.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 78, in main
      huggingface_hub.errors.HFValidationError: Repo id must be in the form 'repo_name' or 'namespace/repo_name': '/models/qwen/base'.

  - id: hub-gated
    category: model
    match:
      - {message: 'trying to access a gated repo|Cannot access gated repo|is a gated (?:repository|dataset)'}
    title: The repository is gated
    cause: Your account must accept its terms, and the job must have your token.
    fixes:
      - {text: Request access on its page}
      - &login {text: 'Log in with a token that has access, or export HF_TOKEN', command: hf auth login}
    sources: [https://github.com/huggingface/transformers/blob/main/src/transformers/utils/hub.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 67, in main
      OSError: You are trying to access a gated repo.

  - id: hub-no-such-model
    category: model
    match:
      - message: is not a local folder (?:and is not a valid model identifier|or a valid repository name)|Repository Not Found for url|is not a valid git identifier
    title: No such folder here, and no such repository on the Hub
    cause: The name or revision is misspelt, the path is relative to another folder, or the repository is private.
    fixes:
      - {text: 'Correct the name, or give an absolute path'}
      - *login
    sources: [https://github.com/huggingface/transformers/blob/main/src/transformers/utils/hub.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 68, in main
      OSError: org/modle is not a local folder and is not a valid model identifier listed on 'https://huggingface.co/models'

  - id: hub-unreachable
    category: service
    match:
      - message: We couldn't connect to '|Couldn't reach (?:'[^']*' on the Hub|the Hugging Face Hub)|host='(?:[\w.-]*huggingface\.co|[\w.-]*hf\.co|hf-mirror\.com)'
      - {exception: [LocalEntryNotFoundError, OfflineModeIsEnabled]}
    title: The Hub can't be reached, and the files aren't cached
    cause: The node has no route to it, or offline mode is on. A local path that doesn't exist ends here too.
    fixes:
      - &local {text: 'Download it beforehand, and give the local path'}
      - {text: 'If it is cached under HF_HOME, stay offline', env: {HF_HUB_OFFLINE: '1'}}
      - {text: 'Set HTTPS_PROXY, or HF_ENDPOINT for a mirror'}
    sources: [https://github.com/huggingface/transformers/blob/main/src/transformers/utils/hub.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 69, in main
      OSError: We couldn't connect to 'https://huggingface.co' to load the files, and couldn't find them in the cached files.

  - id: hub-rate-limit
    category: service
    transient: true
    match:
      - {message: 'Too Many Requests''? for url:? ''?https://huggingface'}
    title: The Hub is limiting your requests
    cause: Every rank asks for every file, even when it is cached.
    fixes:
      - {text: 'Once the files are cached, stay offline', env: {HF_HUB_OFFLINE: '1'}}
      - *login
    sources: [https://github.com/huggingface/transformers/blob/main/src/transformers/utils/hub.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 77, in main
      huggingface_hub.errors.HfHubHTTPError: 429 Client Error: Too Many Requests for url: https://huggingface.co/api/models/org/model

  - id: hub-cannot-push
    category: service
    match:
      - {exception: [HfHubHTTPError, LocalTokenNotFoundError, HTTPError], frame: create_repo}
    title: The Hub refused to create the repository
    cause: push_to_hub is on, as in many recipes, without a token that may write there.
    fixes:
      - {text: Turn off push_to_hub, set: {push_to_hub: false}}
      - *login
    sources: [https://github.com/huggingface/transformers/blob/main/src/transformers/trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/env/site-packages/huggingface_hub/hf_api.py", line 72, in create_repo
      huggingface_hub.errors.HfHubHTTPError: 403 Forbidden

  - id: hub-error
    category: service
    fallback: true
    match:
      - {exception: HfHubHTTPError}
      - {message: 'CAS service error|CAS Client Error|Consistency check failed: file should be'}
    title: A request to the Hub failed
    cause: The message has its answer. 401 and 403 are about the token; other failures often pass.
    fixes:
      - *local
      - *login
    sources: [https://github.com/huggingface/transformers/blob/main/src/transformers/utils/hub.py]
    sample:
      - |
        Traceback (most recent call last):
          File "/srv/train.py", line 60, in main
        huggingface_hub.errors.HfHubHTTPError: 502 Server Error: Bad Gateway for url: https://huggingface.co/org/model
      - |
        Traceback (most recent call last):
          File "/srv/train.py", line 79, in main
        RuntimeError: Task error: File reconstruction error: CAS Client Error: Request middleware error
