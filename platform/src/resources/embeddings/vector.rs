//! A text's meaning, as a point on the unit sphere.

const DIMENSIONS: usize = 384;
/// Sums that are kept apart, which lets the compiler add them side by side.
const LANES: usize = 16;

type Coordinates = [f32; DIMENSIONS];

#[derive(Clone)]
pub(crate) struct Vector(Box<Coordinates>);

impl Vector {
    /// The direction of a weighted sum.
    pub fn blend<'a>(parts: impl IntoIterator<Item = (f32, &'a Coordinates)>) -> Self {
        let mut sum = Self(Box::new([0.0; DIMENSIONS]));
        for (weight, part) in parts {
            sum.0
                .iter_mut()
                .zip(part)
                .for_each(|(total, value)| *total += weight * value);
        }
        let length = sum.cosine(&sum).sqrt().max(f32::MIN_POSITIVE);
        sum.0.iter_mut().for_each(|value| *value /= length);
        sum
    }

    pub fn coordinates(&self) -> &Coordinates {
        &self.0
    }

    pub fn cosine(&self, other: &Self) -> f32 {
        let mut sums = [0.0; LANES];
        for (ours, theirs) in self
            .0
            .as_chunks::<LANES>()
            .0
            .iter()
            .zip(other.0.as_chunks::<LANES>().0)
        {
            for lane in 0..LANES {
                sums[lane] += ours[lane] * theirs[lane];
            }
        }
        sums.iter().sum()
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.0
            .iter()
            .flat_map(|value| value.to_le_bytes())
            .collect()
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let values: Vec<f32> = bytes
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(f32::from_le_bytes)
            .collect();
        values.try_into().ok().map(Self)
    }
}
