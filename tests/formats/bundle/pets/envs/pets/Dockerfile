FROM python:3.11.7-slim

# The framework puts the states that a task loads into /data.
RUN useradd --uid 10001 --create-home rea && install -d -o rea -g rea /data

COPY constraints.txt rea_env-0.1.0-py3-none-any.whl /tmp/package/
RUN pip install --no-cache-dir --constraint /tmp/package/constraints.txt \
        /tmp/package/rea_env-0.1.0-py3-none-any.whl \
    && rm -r /tmp/package

# Owned by the user that reads them, because the files of a bundle are private (mode 0600).
COPY --chown=rea:rea manifest.json evidence.json /env/

USER rea
ENV MCP_HOST=0.0.0.0 MCP_PORT=18765
EXPOSE 18765
CMD ["rea-env", "environment-serve", "/env/manifest.json", "--evidence", "/env/evidence.json", "--require-state", "--answers", "plain"]
