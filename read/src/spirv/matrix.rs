//! Products, determinants and inverses.

use super::math::{Word, dot};
use super::{Result, damaged};

/// The columns, of which there is at least one.
pub struct Matrix<'b>(Vec<Vec<Word<'b>>>);

impl<'b> Matrix<'b> {
    pub fn new(words: &[Word<'b>], rows: usize) -> Self {
        Matrix(words.chunks(rows).map(<[_]>::to_vec).collect())
    }

    pub fn words(&self) -> Vec<Word<'b>> {
        self.0.concat()
    }

    fn rows(&self) -> usize {
        self.0[0].len()
    }

    pub fn transposed(&self) -> Self {
        Matrix(
            (0..self.rows())
                .map(|row| self.0.iter().map(|column| column[row]).collect())
                .collect(),
        )
    }

    pub fn times(&self, other: &Self) -> Result<Vec<Word<'b>>> {
        if self.0.len() != other.rows() {
            return Err(damaged("the sizes in a matrix product do not agree"));
        }
        let rows = self.transposed().0;
        Ok(other
            .0
            .iter()
            .flat_map(|column| rows.iter().map(|row| dot(row, column)))
            .collect())
    }

    pub fn square(self) -> Result<Self> {
        if self.0.len() == self.rows() && self.rows() > 1 {
            Ok(self)
        } else {
            Err(damaged("a matrix is not square"))
        }
    }

    fn cofactor(&self, column: usize, row: usize) -> Word<'b> {
        let mut minor = self.0.clone();
        minor.remove(column);
        minor.iter_mut().for_each(|words| _ = words.remove(row));
        // Expanding along the column that is alone in its half leaves the 2x2 minors of the other half, so that the
        // sixteen cofactors of a 4x4 matrix share twelve of them. A rotation of three columns keeps the sign.
        if minor.len() == 3 && column >= 2 {
            minor.rotate_right(1);
        }
        let value = Matrix(minor).determinant();
        if (column + row) % 2 == 1 {
            -value
        } else {
            value
        }
    }

    pub fn determinant(&self) -> Word<'b> {
        if self.rows() == 1 {
            return self.0[0][0];
        }
        dot(
            &self.0[0],
            &(0..self.rows())
                .map(|row| self.cofactor(0, row))
                .collect::<Vec<_>>(),
        )
    }

    pub fn inverse(&self) -> Vec<Word<'b>> {
        let (size, scale) = (self.rows(), 1.0 / self.determinant());
        (0..size * size)
            .map(|n| self.cofactor(n % size, n / size) * scale)
            .collect()
    }
}
