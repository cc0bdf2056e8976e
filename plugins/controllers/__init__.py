"""One controller a file. The first five are those of Batista, Rodrigues and Silva (2019)."""
