//! Legalized shaders compute what their authors wrote.
