"""Running trained networks on rows.

This is done on the CPU in float64 and rounded to float32, so that a row gets the same decision on any
machine, alone or in a batch, from one model or from the whole stack.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from fairviz.data.encoding import Encoded
from fairviz.methods.base import Method
from fairviz.methods.networks import replace_parameter
from fairviz.training.device import one_thread
from fairviz.training.rows import DeviceTable


class Networks:
    def __init__(self, method: Method, parameters: dict[str, np.ndarray], models: int) -> None:
        for name, values in parameters.items():
            replace_parameter(method, name, torch.tensor(values, dtype=torch.float64))
        self._method, self._models = method, models

    def scores(self, x: Encoded, a: np.ndarray | None) -> np.ndarray:
        return self._apply(lambda x, group: [self._method.score(x, group)], x, a)[0]

    def representations(self, x: Encoded, a: np.ndarray | None) -> list[np.ndarray]:
        return [code.swapaxes(1, 2) for code in self._apply(self._method.represent, x, a)]

    @torch.inference_mode()
    @one_thread()
    def _apply(
        self, function: Callable[[Tensor, Tensor], list[Tensor]], x: Encoded, a: np.ndarray | None
    ) -> list[np.ndarray]:
        table = DeviceTable(x, torch.device("cpu"), torch.float64)
        a = np.full(len(x), -1) if a is None else a
        chunks = [
            [output.float() for output in function(*chunk)]
            for chunk in table.chunks(a, self._method.shape.groups)
        ]
        return [
            torch.cat(outputs, dim=2).expand(self._models, -1, -1).contiguous().numpy()
            for outputs in zip(*chunks, strict=True)
        ]
