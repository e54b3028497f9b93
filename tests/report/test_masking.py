import pytest

from rltui.report.masking import mask_command, mask_identity, mask_secrets, mask_setting

SECRET = "a1b2c3d4e5f6a7b8c9d0e1f2a3b4c5d6e7f8a9b0"


@pytest.mark.parametrize(
    "text",
    [
        "export WANDB_API_KEY={}",
        "export WANDB_API_KEY='{}'",
        'HF_TOKEN="${{HF_TOKEN:-{}}}"',
        "+ AWS_SECRET_ACCESS_KEY={} python train.py",
        "--use_wandb {} --bf16",
        "--logger.wandb.key {}",
        "--hub_token={}",
        "hub_token: {}",
        "{{'api_key': '{}', 'n': 8}}",
        '--runtime-env-json="{{\\"env_vars\\": {{\\"HF_TOKEN\\": \\"{}\\"}}}}"',
        "wandb login {}",
        "Authorization: Bearer {}",
        "git clone https://me:{}@example.com/repo",
        "logged in with hf_{}",
        "retriever.url=http://127.0.0.1/search?token={}",
    ],
)
def test_a_secret_is_masked_however_it_is_written(text):
    masked = mask_secrets(text.format(SECRET))
    assert SECRET not in masked
    assert "***" in masked


@pytest.mark.parametrize(
    "text",
    [
        "actor.ppo_max_token_len_per_gpu=32768 max_num_batched_tokens=8192",
        "eos_token: '<|im_end|>' pad_token=[PAD]",
        "timing_per_token_ms/gen:0.081",
        "export HF_TOKEN=$HF_TOKEN",
        "Invalid token: expected a number",
        "the password was wrong",
        "--use_wandb --bf16",
        "tokenizer=Qwen/Qwen2.5-7B hub_token=None",
        f"commit {SECRET[::-1]}",
    ],
)
def test_what_only_looks_like_a_secret_is_left(text):
    assert mask_secrets(text) == text


def test_a_value_is_masked_by_the_name_beside_it():
    settings = {"hub_token": "abc", "env": {"HF_TOKEN": "abc"}, "eos_token": "end", "n": 8}
    assert mask_setting("", settings) == {"hub_token": "***", "env": {"HF_TOKEN": "***"}, "eos_token": "end", "n": 8}
    assert mask_command(("x.py", "--api_key", "abc", "--n", "abc")) == ["x.py", "--api_key", "***", "--n", "abc"]


def test_a_report_hides_who_and_where_but_keeps_versions():
    text = (
        "/home/someone/a.py /scratch/someone/b someone@gpu1 ip=192.0.2.7 [2001:db8::7] 127.0.0.1 nccl==2.21.5.1 1:02:03"
    )
    assert mask_identity(text) == (
        "/home/USER/a.py /scratch/USER/b USER@gpu1 ip=ADDRESS [ADDRESS] 127.0.0.1 nccl==2.21.5.1 1:02:03"
    )
