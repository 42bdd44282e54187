// Follows a session's frames, and resumes from the last stored event whenever the connection drops.
const LONGEST_WAIT_MS = 5000;

export function follow(address, after, { onOpen, onFrame, onDrop }) {
  let socket, timer, wait = 250;

  function connect() {
    socket = new WebSocket(`${location.origin.replace("http", "ws")}${address()}&after=${after}`);
    socket.onopen = () => {
      wait = 250;
      onOpen();
    };
    socket.onmessage = ({ data }) => {
      const frame = JSON.parse(data);
      after = frame.seq ?? after;
      if (frame.type === "ping") socket.send(JSON.stringify({ type: "pong", n: frame.n }));
      else onFrame(frame);
    };
    socket.onclose = () => {
      timer = setTimeout(connect, wait);
      wait = Math.min(wait * 2, LONGEST_WAIT_MS);
      onDrop();
    };
  }

  connect();
  return function stop() {
    clearTimeout(timer);
    socket.onclose = null;
    socket.close();
  };
}
