"""The study of Carranza-Rojas and Mata-Montero, repeated on the pictures at hand."""
