"""What every link predictor must satisfy, as checks that can be run on any model."""

from oodlink.contract.checking import check_model
from oodlink.contract.subject import CONTRACT_SBM

__all__ = ["CONTRACT_SBM", "check_model"]
