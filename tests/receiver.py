"""A loopback OTLP/HTTP receiver, which decodes what it is sent with the protocol's own schema."""

from loopback import Loopback


class Receiver(Loopback):
    def __init__(self):
        super().__init__()
        self.bodies = []

    def decode(self, content):
        return content

    def answer(self, path, request):
        self.bodies.append(request)
        return 200 if path == "/v1/traces" else 404, b"", {"Content-Type": "application/x-protobuf"}

    @property
    def spans(self):
        from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as schema

        requests = map(schema.ExportTraceServiceRequest.FromString, self.bodies)
        scopes = (s for r in requests for each in r.resource_spans for s in each.scope_spans)
        return [span for scope in scopes for span in scope.spans]
