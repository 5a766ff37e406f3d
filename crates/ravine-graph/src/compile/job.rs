//! Work whose memory has not been placed: each [`Place`] still names a buffer, not a space.

use ravine_kernels::{Convolution, Fused, Kernel, Place, Role};

use crate::plan::LoopPlan;
use crate::ranks::Exchange;

pub(super) enum Job {
    Kernel(Kernel),
    Loop(LoopPlan),
    Exchange(Exchange),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Read,
    Write,
}

impl Job {
    /// The elementwise program in it.
    pub fn program(&self) -> Option<&Fused> {
        match self {
            Self::Kernel(Kernel::Fused(fused)) => Some(fused),
            Self::Kernel(
                Kernel::Product(product) | Kernel::Convolution(Convolution { product, .. }),
            ) => product.epilogue.as_ref(),
            _ => None,
        }
    }

    /// Every place that it touches.
    pub fn places(&mut self) -> Vec<(&mut Place, Access)> {
        use Access::{Read, Write};
        fn operands(fused: &mut Fused) -> impl Iterator<Item = (&mut Place, Access)> {
            let stored = fused.operands.iter_mut().filter(|operand| operand.role != Role::Counter);
            stored.map(|operand| {
                (&mut operand.place, if operand.role == Role::Input { Read } else { Write })
            })
        }
        match self {
            Self::Kernel(Kernel::Fused(fused)) => operands(fused).collect(),
            Self::Kernel(
                Kernel::Product(product) | Kernel::Convolution(Convolution { product, .. }),
            ) => {
                let own = [
                    (&mut product.left.place, Read),
                    (&mut product.right.place, Read),
                    (&mut product.out, Write),
                ];
                own.into_iter().chain(product.epilogue.iter_mut().flat_map(operands)).collect()
            }
            Self::Kernel(Kernel::Sparse(sparse)) => sparse
                .inputs
                .iter_mut()
                .map(|place| (place, Read))
                .chain([(&mut sparse.out, Write)])
                .collect(),
            Self::Kernel(Kernel::Pool(pool)) => {
                let guide = pool.guide.iter_mut().map(|place| (place, Read));
                guide.chain([(&mut pool.values, Read), (&mut pool.out, Write)]).collect()
            }
            Self::Exchange(Exchange { terms, sums, after, .. }) => {
                let after = after.iter_mut().map(|place| (place, Read));
                after.chain([(terms, Read), (sums, Write)]).collect()
            }
            Self::Loop(LoopPlan { bodies, trips, initial, arena, spaces, .. }) => {
                let read_only = initial.len()..bodies[0].inputs.len();
                let access = |index| if read_only.contains(&index) { Read } else { Write };
                let spaces = spaces
                    .iter_mut()
                    .enumerate()
                    .map(|(index, walk)| (&mut walk.place, access(index)));
                let initial = initial.iter_mut().map(|(place, _)| (place, Read));
                [(trips, Read), (arena, Write)].into_iter().chain(initial).chain(spaces).collect()
            }
        }
    }

    /// The buffers that it accesses in one way, as often as it names them.
    pub fn buffers(&mut self, access: Access) -> Vec<usize> {
        self.places()
            .into_iter()
            .filter(|place| place.1 == access)
            .map(|(place, _)| place.space)
            .collect()
    }
}
