"""One pass over the answers, in this process or on a cluster: the loss and its gradients."""
