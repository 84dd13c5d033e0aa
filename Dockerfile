# One image for oodlink's commands, its jobs and both servers. compose.yaml builds and uses it.
FROM python:3.11-slim

# DGL's wheel expects the system's OpenMP library.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/*

ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore
WORKDIR /source

# PyPI's torch is a CUDA build, which is several GB larger. For a GPU, pass https://pypi.org/simple.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
COPY constraints.txt ./
RUN pip install --no-deps --constraint constraints.txt --index-url "$TORCH_INDEX" torch

COPY . ./
RUN pip install --constraint constraints.txt '.[postgres]'

# The jobs write into a folder of the host, so this should be the id of that folder's owner.
ARG USER_ID=1000
RUN useradd --create-home --non-unique --uid "$USER_ID" oodlink && install -d -o oodlink /data
USER oodlink
WORKDIR /data

# The servers' own commands do not import oodlink, which would turn their telemetry off.
ENV OODLINK_HOME=/data \
    PREFECT_HOME=/data/prefect \
    DO_NOT_TRACK=true \
    MLFLOW_DISABLE_TELEMETRY=true \
    PREFECT_SERVER_ANALYTICS_ENABLED=false

CMD ["oodlink", "--help"]
