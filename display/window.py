"""The window of the `human` render mode, which all environments share."""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # Otherwise SDL would swallow SIGTERM.

import pygame

from ..game.arrays import Ints

_clock = pygame.time.Clock()


def show(frame: Ints, fps: int) -> bool:
    """Show a frame for 1 / `fps` seconds, and return False if the user closed the window."""
    image = pygame.surfarray.make_surface(frame.swapaxes(0, 1))
    if pygame.display.get_surface() is None and not _open(image.get_rect()):
        return True
    if any(event.type == pygame.QUIT for event in pygame.event.get()):
        close()
        return False
    window = pygame.display.get_surface()
    assert window is not None
    area = image.get_rect().fit(window.get_rect())
    window.fill(image.get_at((0, 0)))
    window.blit(pygame.transform.smoothscale(image, area.size), area)
    pygame.display.flip()
    if pygame.display.get_driver() not in ("dummy", "offscreen"):  # Only a real screen waits.
        _clock.tick(fps)
    return True


def close() -> None:
    pygame.display.quit()


def _open(wanted: pygame.Rect) -> bool:
    """Open the window, and return False if the computer has no display."""
    try:
        pygame.display.init()
        desktop = pygame.Rect((0, 0), pygame.display.get_desktop_sizes()[0]).scale_by(0.9)
        fits = wanted.width <= desktop.width and wanted.height <= desktop.height
        pygame.display.set_mode((wanted if fits else wanted.fit(desktop)).size, pygame.RESIZABLE)
    except pygame.error:
        return False
    pygame.display.set_caption("Echt Spitze")
    return True
