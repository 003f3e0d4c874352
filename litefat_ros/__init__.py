# In a colcon workspace the generated `msg` package may live in another directory of the same name.
__path__ = __import__("pkgutil").extend_path(__path__, __name__)
