FROM python:3.12-slim AS base

FROM base AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY src src
RUN python -m venv --without-pip /opt/filesystem-mcp \
    && python -m pip --python /opt/filesystem-mcp install --no-cache-dir --constraint constraints.txt .

FROM base
# History is kept under HOME. Anyone may write there, so that `--user` can match the owner of a mount.
RUN useradd --uid 1000 --user-group --no-create-home --home-dir /home/mcp mcp \
    && install -d -m 1777 /home/mcp \
    && install -d /projects
COPY --from=build /opt/filesystem-mcp /opt/filesystem-mcp
ENV HOME=/home/mcp
USER 1000:1000
WORKDIR /projects
ENTRYPOINT ["/opt/filesystem-mcp/bin/filesystem-mcp"]
CMD ["/projects"]
