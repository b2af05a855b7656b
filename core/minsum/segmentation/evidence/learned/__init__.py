"""Evidence from a pretrained model. Importing this package needs neither torch nor the network."""
