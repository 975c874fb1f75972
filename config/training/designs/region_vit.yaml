architecture: region_vit
