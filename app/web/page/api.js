// Talking to the server, which alone knows the rules.

export class Refusal extends Error {
  constructor(message, status) {
    super(message[0].toUpperCase() + message.slice(1));
    this.status = status;
  }
}

/** GET `path`, or POST a file or an object to it. */
export async function request(path, body) {
  const content = body instanceof Blob ? body : JSON.stringify(body);
  const response = await fetch(`api/${path}`, body && { method: "POST", body: content }).catch(() => {
    throw new Refusal("the server does not answer. Is `echt-spitze play` still running?");
  });
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({ error: "the server failed; see its terminal" }));
  throw new Refusal(answer.error, response.status);
}

export const api = async (path, body) => (await request(path, body)).json();

export const upload = (path, file) => api(`${path}?${new URLSearchParams({ name: file.name })}`, file);

/** GET something about a game as the page last saw it. */
export const about = ({ id, version }, route, more = {}) =>
  api(`games/${id}/${route}?${new URLSearchParams({ version, ...more })}`);
