# Corpus samples with an occluded mouth or eyes, labelled by a model. Both are visible in all other samples.
mouth: [
  infrared/truck03-01, infrared/truck03-07, infrared/truck03-08, infrared/truck03-14, infrared/truck03-15,
  infrared/truck03-16, infrared/truck03-17, infrared/truck03-18, infrared/truck03-19, infrared/truck03-20,
  infrared/truck03-25, infrared/truck03-26, infrared/truck09-01, infrared/truck13-01, infrared/truck13-02]
mouth_unsure: [
  infrared/truck01-04, infrared/truck03-02, infrared/truck03-03, infrared/truck03-06, infrared/truck03-11,
  infrared/truck03-12, infrared/truck03-23, infrared/truck03-24, infrared/truck11-06, infrared/truck11-08,
  infrared/truck11-10, infrared/truck11-12, infrared/truck11-14, infrared/truck13-03, infrared/truck13-04,
  colour/hw-078-yawn-hand]
# Intervals, in seconds, in which a hand, a phone or food occludes the mouth in `mouth_unsure` samples.
mouth_at_times:
  infrared/truck01-04: [[0.0, 0.4], [6.0, 6.6]]
  infrared/truck03-02: [[3.8, 4.4]]
  infrared/truck03-03: [[3.6, 4.2], [7.2, 8.0]]
  infrared/truck03-06: [[5.4, 5.8]]
  infrared/truck03-11: [[1.0, 2.4]]
  infrared/truck03-12: [[7.2, 10.4]]
  infrared/truck11-06: [[1.0, 1.8]]
  infrared/truck11-08: [[0.2, 1.4]]
  infrared/truck11-10: [[0.0, 0.6]]
  infrared/truck11-12: [[0.0, 0.6], [4.2, 5.2]]
  infrared/truck11-14: [[0.4, 1.4]]
  colour/hw-078-yawn-hand: [[4.2, 5.6]]
eyes: [
  infrared/truck03-29,
  no-yawn/28, no-yawn/29, no-yawn/312, no-yawn/313, no-yawn/314, no-yawn/315, no-yawn/316,
  no-yawn/317, no-yawn/318, no-yawn/332, no-yawn/333, no-yawn/336, no-yawn/436, no-yawn/437,
  no-yawn/439, no-yawn/443, no-yawn/445, no-yawn/446, no-yawn/447, no-yawn/448, no-yawn/449,
  no-yawn/450, no-yawn/509, no-yawn/510, no-yawn/521, no-yawn/522, no-yawn/525, no-yawn/526,
  no-yawn/528, no-yawn/529, no-yawn/788, no-yawn/791, no-yawn/792, no-yawn/793, no-yawn/987,
  no-yawn/988, no-yawn/991, no-yawn/992, no-yawn/993, no-yawn/994, no-yawn/997, no-yawn/998,
  no-yawn/1003, no-yawn/1004, no-yawn/1038, no-yawn/1039, no-yawn/1042, no-yawn/1044, no-yawn/1046,
  no-yawn/1047, no-yawn/1050, no-yawn/1172, no-yawn/1173, no-yawn/1174, no-yawn/1176, no-yawn/1177,
  no-yawn/1178, no-yawn/1561, no-yawn/1562, no-yawn/1566, no-yawn/1567, no-yawn/1570, no-yawn/1571,
  no-yawn/1572, no-yawn/1573, no-yawn/1574, no-yawn/1576, no-yawn/1851, no-yawn/1852, no-yawn/1856,
  no-yawn/1857, no-yawn/1859, no-yawn/1963, no-yawn/1964, no-yawn/1966, no-yawn/1967, no-yawn/2196,
  no-yawn/2197, no-yawn/2198, no-yawn/2199, no-yawn/2200, no-yawn/2201, no-yawn/2202, no-yawn/2358,
  no-yawn/2430, no-yawn/2431, no-yawn/2432, no-yawn/2433, no-yawn/2434, no-yawn/2440, yawn/70,
  yawn/71, yawn/72, yawn/73, yawn/74, yawn/75, yawn/76, yawn/168, yawn/169, yawn/170, yawn/204,
  yawn/205, yawn/206, yawn/207, yawn/208, yawn/209, yawn/217, yawn/218, yawn/219, yawn/220,
  yawn/279, yawn/280, yawn/281, yawn/282, yawn/283, yawn/328, yawn/329, yawn/330, yawn/331,
  yawn/332, yawn/333, yawn/334, yawn/335, yawn/339, yawn/340, yawn/341, yawn/342, yawn/343,
  yawn/360, yawn/362, yawn/363, yawn/364, yawn/365, yawn/464, yawn/465, yawn/466, yawn/467,
  yawn/516, yawn/517, yawn/518, yawn/519, yawn/534, yawn/535, yawn/536, yawn/587, yawn/588,
  yawn/589, yawn/625, yawn/626, yawn/627, yawn/628, yawn/629]
eyes_unsure: [
  no-yawn/217, no-yawn/218, no-yawn/219, no-yawn/221, no-yawn/223, no-yawn/224, no-yawn/225,
  no-yawn/226, no-yawn/229, no-yawn/231, no-yawn/233, no-yawn/234, no-yawn/235, no-yawn/1096,
  no-yawn/1097, no-yawn/1098, yawn/158, yawn/161, yawn/162, yawn/348, yawn/349, yawn/350, yawn/351,
  yawn/353, yawn/354, yawn/355, yawn/356]
