def find_clusters(fitted, sizes, random):
    return dict.fromkeys(fitted.people.names, 1)
