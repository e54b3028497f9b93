import json

from tokenizers import Tokenizer, models, pre_tokenizers

from rltui.planning.request import PlanRequest
from rltui.planning.workbench import Workbench

LENGTH = "policy.max_total_sequence_length"


def length_findings(folder, length):
    bench = Workbench(PlanRequest(str(folder / "train.sh"), settings={LENGTH: str(length)}))
    bench.gather()
    return [finding for finding in bench.plan.findings if LENGTH in finding.keys]


def test_prompts_that_fill_the_length_with_their_prompt_file_are_found_before_launch(tmp_path):
    model = tmp_path / "model"
    model.mkdir()
    (model / "config.json").write_text("{}")
    tokenizer = Tokenizer(models.WordLevel({"?": 0}, unk_token="?"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.save(str(model / "tokenizer.json"))
    (model / "tokenizer_config.json").write_text(json.dumps({"chat_template": "user {{ messages[0].content }} bot"}))
    (tmp_path / "prompt.txt").write_text("think " * 40 + "\\boxed{{}} {}")
    (tmp_path / "d.jsonl").write_text(f"{json.dumps({'input': 'word ' * 21, 'output': '2'})}\n" * 32)
    (tmp_path / "train.sh").write_text(
        f"python examples/run_grpo.py policy.model_name={model} data.default.prompt_file=prompt.txt "
        "data.train.dataset_name=ResponseDataset +data.train.data_path=d.jsonl\n"
    )
    (finding,) = length_findings(tmp_path, 64)
    assert finding.category == "sequence-length"
    assert finding.fixes[0].set[LENGTH] > 64
    assert length_findings(tmp_path, 512) == []
