"""What every link predictor must satisfy, as checks that can be run on any model."""

from oodlink.learning.contract.checked_model import CONTRACT_SBM
from oodlink.learning.contract.checking import check_model

__all__ = ["CONTRACT_SBM", "check_model"]
