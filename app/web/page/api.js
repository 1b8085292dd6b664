// Requests to the server, which alone knows the rules.

/** An error for the player. Its message is shown unchanged, because it may start with a file's name. */
export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** Send a GET request to `path`. With a `body`, which is a file or an object, send a POST request. */
export async function request(path, body) {
  const content = body instanceof Blob ? body : JSON.stringify(body);
  const response = await fetch(`api/${path}`, body && { method: "POST", body: content }).catch(() => {
    throw new Refusal("The server does not answer. Is `echt-spitze play` still running?");
  });
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({ error: "The server failed. See its terminal." }));
  throw new Refusal(answer.error, response.status);
}

export const api = async (path, body) => (await request(path, body)).json();

export const upload = (path, file) => api(`${path}?${new URLSearchParams({ name: file.name })}`, file);

/** Ask about a game. The server refuses if the game has changed since the page last saw it. */
export const about = ({ id, version }, route, more = {}) =>
  api(`games/${id}/${route}?${new URLSearchParams({ version, ...more })}`);
