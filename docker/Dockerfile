FROM python:3.14-slim AS build
RUN python -m venv /opt/rumorscope
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/root/.cache/pip \
    /opt/rumorscope/bin/pip install -c constraints.txt ".[servers]"

FROM python:3.14-slim
# LightGBM needs OpenMP.
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists/*
# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --user-group --create-home rumorscope \
    && install -d -o rumorscope -g rumorscope /data /cache
COPY --from=build /opt/rumorscope /opt/rumorscope
ENV PATH=/opt/rumorscope/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    RUMORSCOPE_HOME=/data \
    XDG_CACHE_HOME=/cache \
    HF_HOME=/cache/huggingface \
    NUMBA_CACHE_DIR=/cache/numba
USER 10001:10001
WORKDIR /data
CMD ["rumorscope", "--help"]
