
-- The rationals are an ordered field with a floor, and their plane is a space.
namespace Models
open Stepcheck

instance : OrderedField Rat := {}

instance : Floor Rat where
  floor := Rat.floor
  bounds t := ⟨Rat.floor_le t, by have := Rat.lt_floor_add_one t; rwa [Rat.intCast_add] at this⟩

@[ext] structure Plane where
  (x y : Rat)

instance : Space Rat Plane where
  zero := ⟨0, 0⟩
  add u v := ⟨u.x + v.x, u.y + v.y⟩
  neg u := ⟨-u.x, -u.y⟩
  sub u v := ⟨u.x + -v.x, u.y + -v.y⟩
  smul c u := ⟨c * u.x, c * u.y⟩
  inner u v := u.x * v.x + u.y * v.y
  add_zero u := Plane.ext (Rat.add_zero _) (Rat.add_zero _)
  add_comm u v := Plane.ext (Rat.add_comm ..) (Rat.add_comm ..)
  add_assoc u v w := Plane.ext (Rat.add_assoc ..) (Rat.add_assoc ..)
  neg_add_cancel u := Plane.ext (Rat.neg_add_cancel _) (Rat.neg_add_cancel _)
  sub_eq_add_neg u v := rfl
  symmetric u v := by grind
  additive u v w := show u.x * (v.x + w.x) + u.y * (v.y + w.y) = _ by grind
  homogeneous c u v := show u.x * (c * v.x) + u.y * (c * v.y) = _ by grind
  definite v := by
    have x := Lean.Grind.OrderedRing.sq_nonneg (a := v.x)
    have y := Lean.Grind.OrderedRing.sq_nonneg (a := v.y)
    have px := Lean.Grind.OrderedRing.sq_pos (a := v.x)
    have py := Lean.Grind.OrderedRing.sq_pos (a := v.y)
    by_cases h : v.x = 0 ∧ v.y = 0
    · exact .inl (Plane.ext h.1 h.2)
    · exact .inr (by grind)
  dimension := ⟨⟨1, 0⟩, fun h => absurd (congrArg Plane.x h) (by decide)⟩

end Models

-- The hypotheses of an exported theorem hold in them, and the notions have their usual values.
namespace Stepcheck.Theorems
open Models

theorem instantiated : floor (⟪(⟨1, 2⟩ : Plane), ⟨3, 1 / 4⟩⟫ : Rat) < (4 : Int) :=
  bounded Rat Plane ⟨1, 2⟩ ⟨3, 1 / 4⟩ 4 (by decide +kernel)

theorem values :
    ∑ k ∈ [-1, 3], (k : Rat) / 2 = 5 / 2 ∧ ∑ k ∈ [3, 1], (k : Rat) = 0 ∧ ∏ k ∈ [2, 4], (k : Rat) = 24 ∧
    greatest (-3) 2 (fun k => k * k) = 9 ∧ least (-3) 2 (fun k => k * k + 1) = 1 ∧ ceil (-3 / 2 : Rat) = -1 := by
  decide +kernel

#print axioms instantiated
#print axioms values

end Stepcheck.Theorems
