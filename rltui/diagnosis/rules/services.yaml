# Loggers, reward functions and the services that they call.
version: 1
rules:
  - id: wandb-not-logged-in
    category: service
    match:
      - {message: 'api_key not configured|No API key configured|API key must (?:be|have) \d+|user is not logged in'}
      - {exception: [wandb.errors.AuthenticationError, wandb.errors.errors.AuthenticationError]}
    title: wandb has no valid API key
    cause: A job can't ask for one. Ray workers on other nodes need it too.
    fixes:
      - {text: 'Export WANDB_API_KEY before Ray starts, or log in', command: wandb login}
      - &offline {text: 'Log offline, and upload later with `wandb sync`', env: {WANDB_MODE: offline}}
    sources: [https://github.com/OptimalScale/LMFlow/issues/436]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 77, in main
      wandb.errors.UsageError: api_key not configured (no-tty).

  - id: wandb-unreachable
    category: service
    transient: true
    match:
      - message: Run initialization has timed out|Timed out (?:initializing run|waiting for wandb service)|Error communicating with wandb process
      - {exception: [TimeoutError, CancelledError], frame: wandb/sdk/}
    title: wandb couldn't start its run in time
    cause: The node can't reach its server, or the server is slow.
    fixes:
      - *offline
      - {text: Wait longer, env: {WANDB_INIT_TIMEOUT: '600'}}
    sources: [https://github.com/wandb/wandb/issues/9938]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 22, in main
      wandb.errors.CommError: Run initialization has timed out after 90.0 sec.

  - id: wandb-error
    category: service
    fallback: true
    match:
      - {message: '^wandb\.[\w.]+(?:Error|Exception)'}
      - {exception: CommError}
    title: wandb failed
    cause: Training doesn't depend on it. A refusal usually means that the key's account isn't in that entity.
    fixes:
      - {text: Check WANDB_ENTITY and the project's name}
      - *offline
    sources: [https://github.com/wandb/wandb/issues/7959]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 50, in main
      wandb.errors.CommError: It appears that you do not have permission to access the requested resource.

  - id: logger-error
    category: service
    fallback: true
    match:
      - {message: '^(?:swanlab|mlflow|comet_ml|clearml)\.[\w.]+(?:Error|Exception)'}
    title: The experiment logger failed
    cause: It has no key, can't reach its server, or refused a value.
    fixes:
      - {text: 'Log in to it, or take it out of the trainer''s loggers'}
    sources: [https://github.com/huggingface/transformers/blob/main/src/transformers/integrations/integration_utils.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 73, in main
      mlflow.exceptions.MlflowException: API request failed

  - id: reward-huge-number
    category: code
    match:
      - {message: 'Exceeds the limit \(\d+(?: digits)?\) for integer string conversion'}
    title: A number was too long to convert
    cause: Python refuses integers of thousands of digits, and a model can write one.
    fixes:
      - {text: 'Catch ValueError where answers are parsed, and score them as wrong'}
    sources: [https://docs.python.org/3/library/stdtypes.html#int-max-str-digits]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 23, in main
      ValueError: Exceeds the limit (4300 digits) for integer string conversion

  - id: process-pool-broken
    category: host-memory
    fallback: true
    match:
      - {exception: BrokenProcessPool}
    title: A process in a pool died
    cause: It ran out of RAM or crashed. In a reward pool, a hard expression or generated code can do that.
    fixes:
      - {text: 'Use fewer workers, limit each one''s memory, and make a new pool when one breaks'}
    sources: [https://docs.python.org/3/library/concurrent.futures.html#concurrent.futures.process.BrokenProcessPool]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 49, in main
      concurrent.futures.process.BrokenProcessPool: A process in the process pool was terminated abruptly

  - id: service-rate-limit
    category: service
    transient: true
    fallback: true
    match:
      - {exception: [RateLimitError, RateLimitException]}
      - {message: '429 Client Error|429 Too Many Requests|429, message='}
    title: A service is limiting your requests
    cause: A whole batch is scored at once.
    fixes:
      - {text: Lower the number of concurrent requests}
      - &retry {text: 'Retry with a back-off in the caller, and give a default reward when it still fails'}
    sources: [https://www.rfc-editor.org/rfc/rfc6585#section-4]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 58, in main
      openai.RateLimitError: Error code: 429

  - id: service-key-refused
    category: service
    fallback: true
    match:
      - {exception: [AuthenticationError, AuthenticationException, PermissionDeniedError]}
      - {message: 'The api_key client option must be set|40[13] Client Error'}
    title: A service refused the job's credentials
    cause: The key is wrong, or its variable didn't reach the workers.
    fixes:
      - {text: 'Export the key before Ray starts, or put it in the runtime environment'}
    sources: [https://www.rfc-editor.org/rfc/rfc9110#section-15.5.2]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 63, in main
      openai.AuthenticationError: Error code: 401

  - id: service-certificate
    category: service
    fallback: true
    match:
      - {message: CERTIFICATE_VERIFY_FAILED}
    title: A server's certificate isn't trusted
    cause: A proxy signs traffic with its own authority, or the system's certificates are missing.
    fixes:
      - {text: Point SSL_CERT_FILE and REQUESTS_CA_BUNDLE at your site's bundle}
    sources: [https://docs.python.org/3/library/ssl.html#ssl.SSLCertVerificationError]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 38, in main
      ssl.SSLCertVerificationError: [SSL: CERTIFICATE_VERIFY_FAILED] certificate verify failed

  - id: service-unreachable
    category: service
    fallback: true
    match:
      - exception: [requests.exceptions.ConnectionError, ProxyError, ClientConnectorError, ConnectError, APIConnectionError, URLError, MaxRetryError, NewConnectionError, ConnectTimeout]
    title: A service can't be reached
    cause: It isn't running or ready, its address is wrong from this node, or a proxy is in the way.
    fixes:
      - {text: 'Start the service first, and try its address with curl from the worker''s node'}
      - &proxy {text: 'If the service is local, list its host in no_proxy'}
    sources: [https://github.com/psf/requests/blob/main/src/requests/exceptions.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 56, in main
      requests.exceptions.ConnectionError: HTTPConnectionPool(host='127.0.0.1', port=5000): Max retries exceeded

  - id: service-failed
    category: service
    transient: true
    fallback: true
    match:
      - exception: [ReadTimeout, ReadTimeoutError, APITimeoutError, ServerDisconnectedError, RemoteProtocolError, ChunkedEncodingError, InternalServerError]
      - {message: '50[0234] Server Error:(?![\s\S]*huggingface)|Server error ''50\d|50[0234], message='}
    title: A service failed or took too long
    cause: It is overloaded or has crashed. Its own log has the reason.
    fixes:
      - {text: 'Send fewer requests at once, or raise the timeout'}
      - *retry
    sources: [https://github.com/psf/requests/blob/main/src/requests/exceptions.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 86, in main
      requests.exceptions.ReadTimeout: Read timed out. (read timeout=30)

  - id: service-bad-reply
    category: service
    fallback: true
    match:
      - exception: [requests.exceptions.JSONDecodeError, ContentTypeError, requests.exceptions.HTTPError, HTTPStatusError, ClientResponseError, BadRequestError]
    title: A service didn't give the expected reply
    cause: The URL or request is wrong, or a proxy answered in its place.
    fixes:
      - {text: 'Send the same request with curl, and read the service''s log'}
      - *proxy
    sources: [https://github.com/psf/requests/blob/main/src/requests/exceptions.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 78, in main
      requests.exceptions.HTTPError: 404 Client Error: Not Found

  - id: tensorboard-setting-type
    category: config
    match: {message: 'value should be one of int, float, str, bool, or torch\.Tensor'}
    title: TensorBoard can't record one of the settings
    cause: add_hparams takes numbers, text and booleans, and the trainer gave it a list or a mapping.
    fixes:
      - {text: 'Log to something other than tensorboard, or turn such values into text before add_hparams'}
    sources: [https://github.com/pytorch/pytorch/blob/main/torch/utils/tensorboard/summary.py]
    sample: |
      Traceback (most recent call last):
        File "/env/site-packages/torch/utils/tensorboard/summary.py", line 318, in hparams
      ValueError: value should be one of int, float, str, bool, or torch.Tensor
