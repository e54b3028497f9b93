import json
import os
from pathlib import Path
from urllib.parse import quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rltui.agent.secrecy import known_secrets
from rltui.agent.secrecy.known_secrets import forget_secrets, is_secret, learn_text, learn_values, mask_secrets
from rltui.agent.secrecy.sealing import is_still_sealed, key_path
from rltui.agent.storage.records import read_record, write_record

VALUE = "q7Zp2LmX9vRt4Kc8Wd3Ny6Hb"


@pytest.fixture(autouse=True)
def _nothing_known():
    forget_secrets()
    yield
    forget_secrets()


@pytest.mark.parametrize(
    "name",
    """OPENAI_KEY JUDGE_KEY OPENAI_API_KEYS HF_TOKEN_WRITE GH_TOKEN_2 DB_PASS MYSQL_PWD PGPASSWORD SLACK_WEBHOOK_URL
    DISCORD_WEBHOOK Authorization x-api-key apiKey GITHUB_PAT SENTRY_DSN AWS_ACCESS_KEY_ID client_secret API_KEY_PROD
    reward.kwargs.judge_key --wandb_key""".split(),  # noqa: SIM905
)
def test_the_names_that_people_give_their_secrets(name):
    assert is_secret(name, VALUE)
    assert VALUE not in mask_secrets(f"{name}={VALUE}")


@pytest.mark.parametrize(
    "setting",
    """max_token_len=32768 data.prompt_key=prompt PROMPT_KEY=chat-v2-messages pad_token_id=151643 input_key=messages
    data.reward_fn_key=data_source eos_token=<|im_end|> stop_token=</answer> token_level_loss=seq-mean-token-mean
    HF_TOKEN_PATH=/etc/hf/token SSH_KEY=~/.ssh/id_ed25519 GOOGLE_APPLICATION_CREDENTIALS=/etc/gcp.json PWD=/srv/x
    TOKENIZERS_PARALLELISM=false MAX_TOKENS=4096 val/pass:0.4375 SCORE_KEY=gsm8k_accuracy OPENAI_API_KEY=EMPTY
    RAY_AUTH_MODE=token SSH_AUTH_SOCK=/tmp/agent.1 best_metric_key=val-core/openai/gsm8k/reward/mean@1
    api_key_env=OPENAI_API_KEY perf/total_num_tokens:123456789012 num_key_value_heads=8 loss_agg_mode=token-mean
    https://github.com/a/b/blob/main/hooks/a_long_file_name_version_2.py rollout_is_token_veto=1e-4""".split(),  # noqa: SIM905
)
def test_ordinary_settings_are_left(setting):
    assert mask_secrets(setting) == setting


@pytest.mark.parametrize(
    "text",
    [
        "Authorization: Basic {}",
        "headers={{'Authorization': 'Token {}'}}",
        "['--api_key', '{}']",
        "os.environ['JUDGE_KEY'] = '{}'",
        "curl -s -u me:{} https://example.com",
        "git clone https://{}@example.com/a",
        "redis://:{}@127.0.0.1:6379",
        "https://hooks.slack.com/services/T0/B0/{}",
        "https://discord.com/api/webhooks/12345/{}",
        "https://api.telegram.org/bot1234567:{}/sendMessage",
        "https://example.com/v1/models?key={}&alt=sse",
        "-----BEGIN OPENSSH PRIVATE KEY-----\n{}\n-----END",
        "export DB_PASSWORD='a b;{}'",
        "+ env 'DB_PASSWORD=a b;{}' python train.py",
        "API_KEYS=aaaaaaaaaaaaaaaaaaa1,{}",
        "WANDB_API_KEY='{}",
    ],
)
def test_a_secret_is_known_by_what_surrounds_it(text):
    assert VALUE not in mask_secrets(text.format(VALUE))


def test_a_known_secret_is_masked_encoded_escaped_and_cut_short():
    password = f"a b/'{VALUE}\"é"
    learn_values({"DB_PASS": password, "JUDGE_KEY": VALUE[::-1]})
    for spelling in (password, quote_plus(password), json.dumps(password)[1:-1], repr(password)[1:-1]):
        assert mask_secrets(f"({spelling})") == "(***)"
    assert mask_secrets(f"refused {VALUE[::-1][:15]}…") == "refused ***…"
    assert mask_secrets(f"…{VALUE[::-1][-15:]} refused") == "…*** refused"


@pytest.mark.parametrize(
    "line",
    [
        "    full_key: model.override_config.attn_implementation",
        "lookup_key=model.attn_implementation handler_key=NaiveRewardManager model_key=Qwen/Qwen2.5-7B-Instruct",
        "InvalidAuthToken: Authentication token is invalid",
    ],
)
def test_messages_that_speak_of_keys_and_tokens_are_left(line):
    assert mask_secrets(line) == line


def test_a_key_that_someone_made_up_is_a_secret_too():
    assert mask_secrets("JUDGE_KEY=letmein123 HF_TOKEN_WRITE=letmein") == "JUDGE_KEY=*** HF_TOKEN_WRITE=***"


def test_a_plain_word_that_a_model_calls_a_password_is_not_masked_elsewhere():
    learn_text("the password: training")
    assert mask_secrets("training went on") == "training went on"


def test_a_fingerprint_finds_a_secret_that_this_process_never_held():
    known_secrets.learn_fingerprints([known_secrets.fingerprint_of(text, "salt") for text in (VALUE, "two words")])
    assert mask_secrets(f"a{VALUE}b, two words") == "a***b, ***"


@given(st.text(min_size=1), st.text())
def test_a_record_gives_back_exactly_what_was_stored(tmp_path_factory, secret, other):
    forget_secrets()
    path = str(tmp_path_factory.getbasetemp() / "sealed.json")
    record = {"variables": {"HF_TOKEN": secret}, "args": [other, f"{other}--api_key={VALUE}", secret + VALUE], "n": 1}
    assert write_record(path, record)
    assert VALUE not in Path(path).read_text()
    forget_secrets()
    assert read_record(path) == record


def test_without_the_key_a_record_opens_and_keeps_its_secrets(tmp_path):
    path = str(tmp_path / "run.json")
    write_record(path, {"name": "a", "variables": {"HF_TOKEN": VALUE}})
    assert os.stat(key_path()).st_mode & 0o077 == 0
    assert not is_still_sealed(read_record(path))
    os.unlink(key_path())
    record = read_record(path)
    assert (record["name"], is_still_sealed(record), VALUE in repr(record)) == ("a", True, False)
