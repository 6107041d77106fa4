"""A real DNS server on loopback, over UDP and TCP, whose records a test sets."""

import socket
import threading
from contextlib import ExitStack, suppress
from socketserver import BaseRequestHandler, TCPServer, UDPServer

import dns.message
import dns.query
import dns.rcode
import dns.rrset


class DnsServer:
    """`fault` is None, "silent", or a response code such as "SERVFAIL"."""

    def __init__(self):
        self.records, self.asked, self.fault = {}, [], None
        self._stack = ExitStack()

    def publish(self, name, *values, kind="TXT"):
        """The values are as a zone file has them."""
        self.records[f"{name}."] = dns.rrset.from_text(f"{name}.", 60, "IN", kind, *values)

    def prove(self, domain):
        self.publish(domain.record_name, f'"{domain.record_value}"')

    def answer(self, query):
        self.asked.append(name := str(query.question[0].name))
        response = dns.message.make_response(query)
        if self.fault or name not in self.records:
            response.set_rcode(dns.rcode.from_text(self.fault or "NXDOMAIN"))
            return response
        while record := self.records.get(name):
            response.answer.append(record)
            name = record.rdtype == dns.rdatatype.CNAME and str(record[0].target)
        return response

    def __enter__(self):
        zone = self

        class Datagram(BaseRequestHandler):
            def handle(self):
                data, sender = self.request
                if zone.fault != "silent":
                    response = zone.answer(dns.message.from_wire(data))
                    sender.sendto(response.to_wire(max_size=512, prefer_truncation=True), self.client_address)

        class Stream(BaseRequestHandler):
            def handle(self):
                dns.query.send_tcp(
                    self.request, zone.answer(dns.query.receive_tcp(self.request)[0]).to_wire(max_size=65535)
                )

        udp = None
        while udp is None:
            tcp = self._stack.enter_context(TCPServer(("127.0.0.1", 0), Stream))
            # The same port may be taken for UDP.
            with suppress(socket.error):
                udp = self._stack.enter_context(UDPServer(tcp.server_address, Datagram))
        for server in (tcp, udp):
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            self._stack.callback(server.shutdown)
        self.address = tcp.server_address
        return self

    def __exit__(self, *error):
        self._stack.close()
