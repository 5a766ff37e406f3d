//! Numbers that stay where they lie, such as in a NumPy array or a mapped file.

use std::borrow::Cow;
use std::fmt::{self, Debug};
use std::marker::PhantomData;
use std::ops::Deref;
#[cfg(feature = "read")]
use std::ops::Range;

use bytemuck::Pod;
use bytes::Bytes;

/// A slice that keeps its owner alive. Clones share it.
///
/// ```
/// use ravine_data::Shared;
///
/// let values = Shared::from(vec![1.0, 2.0]);
/// assert_eq!(values.clone().as_ptr(), values.as_ptr());
/// ```
#[derive(Clone)]
pub struct Shared<T>(Bytes, PhantomData<T>);

impl<T: Pod> Shared<T> {
    /// The bytes of `owner`, unless they are not aligned or do not make whole values.
    #[doc(hidden)]
    pub fn lent(owner: impl AsRef<[u8]> + Send + 'static) -> Option<Self> {
        let bytes = Bytes::from_owner(owner);
        bytemuck::try_cast_slice::<_, T>(&bytes).is_ok().then_some(Self(bytes, PhantomData))
    }
}

impl<T: Pod> Deref for Shared<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.0)
    }
}

impl<T: Pod + Send> From<Vec<T>> for Shared<T> {
    fn from(values: Vec<T>) -> Self {
        struct Owner<T>(Vec<T>);
        impl<T: Pod> AsRef<[u8]> for Owner<T> {
            fn as_ref(&self) -> &[u8] {
                bytemuck::cast_slice(&self.0)
            }
        }
        Self(Bytes::from_owner(Owner(values)), PhantomData)
    }
}

impl<T: Pod + Send> FromIterator<T> for Shared<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Vec::from_iter(values).into()
    }
}

impl<T: Pod + PartialEq> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<T: Pod + Debug> Debug for Shared<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        (**self).fmt(f)
    }
}

macro_rules! numbers {
    ($($variant:ident($type:ty) = $code:literal,)*) => {
        /// Numbers of any type. NaN is missing.
        #[derive(Clone, Debug, PartialEq)]
        pub enum Numbers {
            $(#[doc = concat!("`", stringify!($type), "`")] $variant(Shared<$type>),)*
        }

        $(impl From<Vec<$type>> for Numbers {
            fn from(values: Vec<$type>) -> Self {
                Self::$variant(values.into())
            }
        })*

        impl Numbers {
            /// The bytes of `owner` as the type that NumPy calls `code`, such as `f4`, in this
            /// machine's byte order. There are none for another type, or if it is not aligned.
            #[doc(hidden)]
            pub fn lent(code: &str, owner: impl AsRef<[u8]> + Send + 'static) -> Option<Self> {
                match code {
                    $($code => Shared::lent(owner).map(Self::$variant),)*
                    _ => None,
                }
            }

            /// How many there are.
            pub fn len(&self) -> usize {
                match self {
                    $(Self::$variant(values) => values.len(),)*
                }
            }

            /// Some stretches of them, end to end.
            #[cfg(feature = "read")]
            pub(crate) fn stretches(&self, places: impl Iterator<Item = Range<usize>>) -> Self {
                match self {
                    $(Self::$variant(values) => {
                        places.map(|place| &values[place]).collect::<Vec<_>>().concat().into()
                    })*
                }
            }

            /// One of them. Panics if there is no such position.
            #[inline(always)]
            pub fn get(&self, at: usize) -> f64 {
                match self {
                    $(Self::$variant(values) => values[at] as f64,)*
                }
            }
        }
    };
}

numbers! {
    F32(f32) = "f4",
    F64(f64) = "f8",
    I8(i8) = "i1",
    I16(i16) = "i2",
    I32(i32) = "i4",
    I64(i64) = "i8",
    U8(u8) = "u1",
    U16(u16) = "u2",
    U32(u32) = "u4",
    U64(u64) = "u8",
}

impl Numbers {
    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Each in turn.
    pub fn iter(&self) -> impl Iterator<Item = f64> {
        (0..self.len()).map(|at| self.get(at))
    }

    /// The position of the first that is infinite.
    pub(crate) fn first_infinite(&self) -> Option<usize> {
        fn first<T: Copy>(values: &[T], test: impl Fn(T) -> bool) -> Option<usize> {
            // A loop that cannot stop early is vectorised.
            let has_any = values.iter().fold(false, |has_any, &x| has_any | test(x));
            has_any.then(|| values.iter().position(|&x| test(x)))?
        }
        match self {
            Self::F32(values) => first(values, f32::is_infinite),
            Self::F64(values) => first(values, f64::is_infinite),
            _ => None,
        }
    }

    /// All in single precision, which is a copy only if they have another type.
    #[doc(hidden)]
    pub fn singles(&self) -> Cow<'_, [f32]> {
        match self {
            Self::F32(values) => Cow::Borrowed(values),
            _ => self.iter().map(|x| x as f32).collect(),
        }
    }

    /// The same in double precision.
    #[doc(hidden)]
    pub fn doubles(&self) -> Cow<'_, [f64]> {
        match self {
            Self::F64(values) => Cow::Borrowed(values),
            _ => self.iter().collect(),
        }
    }
}
