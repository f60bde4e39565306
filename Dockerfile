FROM python:3.15-slim

COPY requirements/service.txt /tmp/requirements.txt
RUN pip install --no-cache-dir -r /tmp/requirements.txt
COPY . /tmp/source
RUN pip install --no-cache-dir --no-deps /tmp/source && rm -r /tmp/source

RUN useradd --create-home --uid 10001 basketrie && install -d -o basketrie -m 700 /data /backups
USER basketrie
WORKDIR /home/basketrie
# Kernels are compiled for the processor that runs them, so on first start and into the volume.
ENV BASKETRIE_DATA_DIR=/data NUMBA_CACHE_DIR=/data/kernels

EXPOSE 8000
ENTRYPOINT ["basketrie"]
CMD ["serve", "--host", "0.0.0.0"]
