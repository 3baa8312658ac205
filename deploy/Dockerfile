# From the repository's root: docker build -f deploy/Dockerfile -t rankcast .
FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/rankcast \
    && /opt/rankcast/bin/pip install --no-cache-dir -c /source/.ci/constraints.txt /source

FROM python:3.11-slim
COPY --from=build /opt/rankcast /opt/rankcast
RUN useradd --uid 10001 --create-home --home-dir /data rankcast
ENV PATH=/opt/rankcast/bin:$PATH \
    RANKCAST_DATA_DIR=/data/state \
    RANKCAST_CACHE_DIR=/data/programs \
    RANKCAST_LOG_FORMAT=json
USER rankcast
WORKDIR /data
EXPOSE 8000
ENTRYPOINT ["rankcast"]
CMD ["serve", "--host", "0.0.0.0"]
