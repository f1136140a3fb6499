"""From logits to the next token, and to scores. Both engines use these, so that they agree."""

from collections.abc import Callable, Sequence

import torch

from unlearn_audit.backends.local import Decode
from unlearn_audit.schema.traces import TokenScores

IsFinished = Callable[[Decode, list[int]], bool]


class BrokenLogitsError(ArithmeticError):
    """The model gave NaN or infinity. The arg-max of that is a token like any other, and would read as a reply."""


class Sampler:
    """Draws for one request from its own seed, whatever else is in the batch."""

    def __init__(self, job: Decode, device: torch.device) -> None:
        self._temperature = job.temperature
        self._generator = torch.Generator(device).manual_seed(job.seed)

    def draw(self, logits: torch.Tensor) -> int:
        # Gumbel-max: unlike a cumulative sum, it seldom turns rounding noise into another token.
        noise = torch.rand(logits.shape, generator=self._generator, device=self._generator.device).to(logits.device)
        return int((logits.float() / self._temperature - noise.log_().neg_().log_()).argmax())


def likeliest(logits: torch.Tensor) -> tuple[list[float], list[int]]:
    """Each row's highest logit, or its NaN, and that token. On a CPU, NumPy finds them six times as fast."""
    if logits.device.type != "cpu":
        peaks, best = logits.max(-1)
        return peaks.tolist(), best.tolist()
    rows = logits.float().numpy()
    tokens = rows.argmax(-1)
    return rows[range(len(rows)), tokens].tolist(), tokens.tolist()


def token_scores(
    logits: torch.Tensor, rows: Sequence[Sequence[int]], targets: Sequence[Sequence[int]], detail: Sequence[bool]
) -> list[TokenScores]:
    """For each continuation, the scores of its `targets`, each under its row of `logits`."""
    logprobs = logits.float().log_softmax(-1)
    row = torch.tensor([index for indices in rows for index in indices], device=logits.device)
    target = torch.tensor([token for tokens in targets for token in tokens], device=logits.device)
    chosen = logprobs[row, target]
    greedy: list[bool] = []
    standardised: list[float] = []
    if any(detail):
        greedy = (logprobs.argmax(-1)[row] == target).tolist()
        probabilities = logprobs.exp()
        mean = torch.linalg.vecdot(probabilities, logprobs.clamp_(min=-1e4))
        deviation = torch.linalg.vecdot(probabilities, logprobs.sub_(mean[:, None]).square_()).sqrt().clamp(min=1e-6)
        standardised = ((chosen - mean[row]) / deviation[row]).tolist()
    values, scores, end = chosen.tolist(), [], 0
    for tokens, detailed in zip(targets, detail, strict=True):
        start, end = end, end + len(tokens)
        extra = slice(start, end if detailed else start)
        scores.append(
            TokenScores(
                logprobs=tuple(values[start:end]), greedy=tuple(greedy[extra]), standardised=tuple(standardised[extra])
            )
        )
    return scores
