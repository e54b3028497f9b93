"""GRPO with one reward: answer in about `target_words` words."""

from dataclasses import dataclass

from datasets import load_dataset
from trl import GRPOConfig, GRPOTrainer, ModelConfig, ScriptArguments, TrlParser


@dataclass
class BrevityArguments(ScriptArguments):
    target_words: int = 5


def main():
    parser = TrlParser((BrevityArguments, GRPOConfig, ModelConfig))
    script_args, training_args, model_args = parser.parse_args_and_config()

    def brevity(completions, **_):
        lengths = [len(messages[-1]["content"].split()) for messages in completions]
        return [1 / (1 + abs(length - script_args.target_words)) for length in lengths]

    trainer = GRPOTrainer(
        model=model_args.model_name_or_path,
        reward_funcs=brevity,
        args=training_args,
        train_dataset=load_dataset("json", data_files=script_args.dataset_name, split="train"),
    )
    trainer.train(resume_from_checkpoint=training_args.resume_from_checkpoint)


if __name__ == "__main__":
    main()
