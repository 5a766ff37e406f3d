//! Making a kernel of each group and of each other value.

use ravine_kernels::{
    Convolution, Dtype, Factor, Fused, Kernel, Operand, Place, Pool, Product, Role, Sparse,
};

use super::fuse::Group;
use super::job::Job;
use super::layout::{Layout, Origin, Value, View};
use super::loops;
use super::memory::ALIGNMENT;
use super::program::{add_loop, can_overwrite, input, merge_loops, operand, program, single};
use crate::ranks::Exchange;

/// Jobs in no order, and the size of each buffer. The first buffers are the layout's values.
pub(super) struct Work {
    pub jobs: Vec<Job>,
    pub sizes: Vec<usize>,
}

pub(super) fn lower(layout: &Layout, groups: &[Group], dtype: Dtype, threads: usize) -> Work {
    let values = &layout.values;
    let mut work =
        Work { jobs: Vec::new(), sizes: values.iter().map(|value| value.shape.size()).collect() };
    let mut group_of = vec![None; values.len()];
    for (index, group) in groups.iter().enumerate() {
        group.iter().for_each(|&id| group_of[id] = Some(index));
    }
    // Who reads each value: a group, or `None` for any other job and for the caller.
    let mut readers: Vec<Vec<Option<usize>>> = vec![Vec::new(); values.len()];
    for (id, value) in values.iter().enumerate() {
        value.reads.iter().for_each(|read| {
            readers[read.value].push(group_of[id].filter(|_| layout.is_direct(read)))
        });
    }
    layout.outputs.iter().for_each(|&(value, _)| readers[value].push(None));
    let only_reader = |id: usize| {
        readers[id]
            .first()
            .copied()
            .flatten()
            .filter(|&group| readers[id].iter().all(|&reader| reader == Some(group)))
    };

    let is_stored = |id: usize| only_reader(id) != group_of[id];
    let mut programs: Vec<Option<Fused>> =
        groups.iter().map(|group| Some(program(layout, group, is_stored))).collect();
    for (id, value) in values.iter().enumerate() {
        let mut with_epilogue = |mut product: Product| {
            if let Some(group) = only_reader(id).filter(|_| value.takes_epilogue())
                && let Some(epilogue) =
                    programs[group].as_ref().and_then(|fused| as_epilogue(fused, &product))
            {
                programs[group] = None;
                attach(epilogue, &mut product, layout);
            }
            product
        };
        match &value.origin {
            &Origin::Product { shortfall } => {
                let product =
                    with_epilogue(along_rows(Product { shortfall, ..product(id, value) }));
                work.jobs.push(Job::Kernel(Kernel::Product(product)));
            }
            &Origin::Convolution { pass, windows, mirrored } => {
                let product = with_epilogue(product(id, value));
                let convolution = Convolution { product, pass, windows, mirrored };
                work.jobs.push(Job::Kernel(Kernel::Convolution(convolution)));
            }
            &Origin::Pool { windows, spreads } => work.jobs.push(Job::Kernel(Kernel::Pool(Pool {
                windows,
                spreads,
                values: value.reads[0].place(),
                guide: value.reads.get(1).map(View::place),
                out: start_of(id),
            }))),
            Origin::Sparse => work.jobs.push(Job::Kernel(Kernel::Sparse(Sparse {
                entries: value.reads[0].shape[0],
                height: value.shape[0],
                depth: value.reads[3].shape[0],
                width: value.shape[1],
                inputs: std::array::from_fn(|arg| value.reads[arg].place()),
                out: start_of(id),
            }))),
            &Origin::Concat(axis) => {
                let mut to = View::whole(id, value.shape);
                for part in &value.reads {
                    to.shape = part.shape;
                    work.add_program(single(
                        input(layout, part),
                        operand(Role::Output, &to),
                        &part.shape.squeezed(),
                    ));
                    to.offset += part.shape[axis] * to.strides[axis];
                }
            }
            Origin::RankSum => work.jobs.push(Job::Exchange(Exchange {
                terms: value.reads[0].place(),
                sums: start_of(id),
                len: value.shape.size(),
                after: value.reads.get(1).map(View::place),
            })),
            Origin::Scan(repeated) => {
                let job = loops::job(&mut work, (id, &value.reads), repeated, dtype, threads);
                work.jobs.push(job);
            }
            _ => {}
        }
    }
    programs.into_iter().flatten().for_each(|fused| work.add_program(fused));
    work
}

fn start_of(buffer: usize) -> Place {
    Place { space: buffer, offset: 0 }
}

impl Work {
    pub fn add_buffer(&mut self, size: usize) -> Place {
        self.sizes.push(size);
        start_of(self.sizes.len() - 1)
    }

    fn add_program(&mut self, fused: Fused) {
        let mut fused = finished(fused);
        let pieces = fused.pieces;
        // Pieces that fold into the same total each get their own, and a second kernel joins those.
        for total in
            fused.operands.iter_mut().filter(|operand| pieces > 1 && operand.strides[0] == 0)
        {
            if let Role::Total { fold, len } = total.role {
                // Totals in one cache line would pass it between threads after every block.
                let pitch = len.next_multiple_of(2 * ALIGNMENT);
                let partials = self.add_buffer(pieces * pitch);
                let rank = if len == 1 { 1 } else { 2 };
                let from = Operand {
                    role: Role::Input,
                    place: partials,
                    strides: [pitch, 1][..rank].to_vec(),
                };
                let to = Operand { strides: [0, 1][..rank].to_vec(), ..*total };
                self.jobs.push(Job::Kernel(Kernel::Fused(single(
                    from,
                    to,
                    &[pieces, len][..rank],
                ))));
                (total.place, total.role) = (partials, Role::Total { fold, len: pitch });
            }
        }
        self.jobs.push(Job::Kernel(Kernel::Fused(fused)));
    }
}

/// A program with as few loops as can be, but at least one, and cut into pieces.
pub(super) fn finished(mut fused: Fused) -> Fused {
    merge_loops(&mut fused, 0);
    if fused.shape.is_empty() {
        add_loop(&mut fused, 0);
    }
    Fused { pieces: fused.best_pieces(), ..fused }
}

fn product(id: usize, value: &Value) -> Product {
    let factor = |view: &View| {
        // An axis of length one has any stride, and kernels do best with one.
        let padded = view.broadcast(view.shape.padded(3));
        let strides =
            std::array::from_fn(
                |axis| if padded.shape[axis] == 1 { 1 } else { padded.strides[axis] },
            );
        Factor { place: view.place(), strides }
    };
    let [left, right] = [0, 1].map(|arg| value.reads[arg].shape.padded(3));
    Product {
        batch: left[0],
        rows: left[1],
        columns: right[2],
        depth: left[2],
        shortfall: 0,
        left: factor(&value.reads[0]),
        right: factor(&value.reads[1]),
        out: start_of(id),
        epilogue: None,
        kept: None,
    }
}

/// Transposes a product of one column, which lies in memory as a row does: vectors run along rows.
fn along_rows(product: Product) -> Product {
    let Product { mut left, mut right, rows, columns: 1, .. } = product else { return product };
    left.strides.swap(1, 2);
    right.strides.swap(1, 2);
    Product { left: right, right: left, rows: 1, columns: rows, ..product }
}

/// The program as two loops over the product's rows and columns, if it can be written so.
fn as_epilogue(fused: &Fused, product: &Product) -> Option<Fused> {
    if fused.operands.iter().any(|operand| matches!(operand.role, Role::Total { .. })) {
        return None;
    }
    let mut epilogue = fused.clone();
    merge_loops(&mut epilogue, fused.shape.len().saturating_sub(1));
    for (axis, length) in [product.batch * product.rows, product.columns].into_iter().enumerate() {
        if length == 1 {
            add_loop(&mut epilogue, axis);
        }
    }
    (epilogue.shape == [product.batch * product.rows, product.columns]).then_some(epilogue)
}

/// Gives a product its epilogue, and lets it write straight into one of the epilogue's results.
fn attach(mut epilogue: Fused, product: &mut Product, layout: &Layout) {
    let operands = 0..epilogue.operands.len();
    let raw = operands
        .clone()
        .find(|&slot| epilogue.operands[slot].place == product.out)
        .expect("the group reads the product");
    // New state may be written over the old, which the product would spoil.
    let is_state = |slot: usize| {
        layout
            .outputs
            .iter()
            .any(|&(value, old)| old.is_some() && value == epilogue.operands[slot].place.space)
    };
    if let Some(result) =
        operands.into_iter().find(|&slot| can_overwrite(&epilogue, raw, slot) && !is_state(slot))
    {
        product.out = epilogue.operands[result].place;
        epilogue.operands[raw].place = product.out;
    }
    product.epilogue = Some(epilogue);
}
