//! Products of Givens rotations.

use ravine_graph::Tensor;

/// The coordinate that `i` is turned with in this layer, or `i` itself if it rests.
///
/// Each layer pairs by a reflection. The mirrors move by 1, 2, 3 and so on, so that a few layers
/// mix many coordinates.
pub(super) fn partner(layer: usize, i: usize, size: usize) -> usize {
    (1 + layer * (layer + 1) / 2 + size - i) % size
}

/// The product of the layers, from `[layers, size]` numbers. A pair turns through their difference.
pub(super) fn product(angles: Tensor) -> Tensor {
    let size = angles.dim(1);
    (0..angles.dim(0)).fold(Tensor::eye(size), |matrix, layer| {
        let partners: Vec<u32> = (0..size).map(|i| partner(layer, i, size) as u32).collect();
        let (partners, own) = (Tensor::indices(&partners), angles.at(0, layer).unsqueeze(1));
        let angle = own - own.gather(partners);
        angle.cos() * matrix + angle.sin() * matrix.gather(partners)
    })
}
