FROM python:3.11-slim AS build
RUN python -m venv /opt/aioq
WORKDIR /source
COPY requirements.txt .
RUN /opt/aioq/bin/pip install --no-cache-dir -r requirements.txt
COPY . .
RUN /opt/aioq/bin/pip install --no-cache-dir --no-deps .

FROM python:3.11-slim
# A new volume takes the owner of the folder that it is mounted on.
RUN useradd --system --uid 10001 aioq && install -d -o aioq -m 700 /data /secrets
COPY --from=build /opt/aioq /opt/aioq
ENV PATH=/opt/aioq/bin:$PATH PYTHONUNBUFFERED=1 AIOQ_DATA_DIR=/data
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
CMD ["aioq-site", "serve", "--host", "0.0.0.0"]
