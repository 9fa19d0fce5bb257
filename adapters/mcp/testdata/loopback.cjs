// The protocol's test servers listen on every interface, some on a fixed port.
// Loaded before them, this gives each a free port on loopback, and prints it.
const dns = require("node:dns");
const net = require("node:net");

const listen = net.Server.prototype.listen;
net.Server.prototype.listen = function (...args) {
  this.once("listening", () => console.log(`loopback port ${this.address().port}`));
  // With a host, Node binds only after a look-up, but callers ask for the port at once.
  const lookup = dns.lookup;
  dns.lookup = (address, options, done) => (done ? done(null, [{ address, family: 4 }]) : options(null, address, 4));
  try {
    return listen.call(this, 0, "127.0.0.1", args.find((arg) => typeof arg === "function"));
  } finally {
    dns.lookup = lookup;
  }
};
